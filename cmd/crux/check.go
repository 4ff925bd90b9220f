package main

import (
	"errors"

	"github.com/spf13/cobra"

	"crux/internal/config"
)

func (a *app) check() *cobra.Command {
	return &cobra.Command{
		Use: "check", Args: cobra.NoArgs,
		Short:   "Validate the team file, without running anything",
		Example: "  crux check\n  crux check -C ../shop --json",
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.loadConfig()
			result := struct {
				OK       bool            `json:"ok"`
				Problems config.Problems `json:"problems"`
			}{OK: err == nil, Problems: config.Problems{}}
			if errors.As(err, &result.Problems) && a.json {
				return errors.Join(err, printJSON(result))
			} else if err != nil {
				return err
			}
			return a.report(result, "%s is valid: %s, %s.", cfg.Path, count(len(cfg.Agents), "agent"), count(len(cfg.Routes), "route"))
		},
	}
}
