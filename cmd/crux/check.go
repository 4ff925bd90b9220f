package main

import (
	"errors"

	"github.com/spf13/cobra"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/pkg/types"
)

// warning is an entry in the output of `crux check --json`.
type warning struct {
	Agent   string `json:"agent"`
	Message string `json:"message"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Args: cobra.NoArgs,
		Short: "Validate the team file, without running anything",
		Long: "Also warns if an agent cannot enforce its permission or its allowed commands.\n" +
			"Warnings alone leave the exit status at 0.",
		Example: "  crux check\n  crux check -C ../shop --json",
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.loadConfig()
			result := struct {
				OK       bool            `json:"ok"`
				Problems config.Problems `json:"problems"`
				Warnings []warning       `json:"warnings"`
			}{OK: err == nil, Problems: config.Problems{}, Warnings: []warning{}}
			if errors.As(err, &result.Problems) && a.json {
				return errors.Join(err, printJSON(result))
			}
			if err != nil {
				return err
			}
			for _, agent := range cfg.Agents {
				plugin, err := pluginloader.ForAgent(agent.Plugin, cfg.Plugins)
				if err != nil {
					return err
				}
				for _, message := range plugin.Check(agent) {
					result.Warnings = append(result.Warnings, warning{agent.Name, message})
					if !a.json {
						printNote("warning: %s: %s", agent.Name, message)
					}
				}
			}
			return a.printResult(result, "%s is valid: %s, %s.", cfg.Path,
				types.Count(len(cfg.Agents), "agent"), types.Count(len(cfg.Routes), "route"))
		},
	}
}
