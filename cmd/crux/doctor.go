package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/doctor"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Args: cobra.NoArgs,
		Short: "Say what is wrong with this machine's set-up, and how to fix it",
		Long: "Checks tmux, the folder for sockets and the installed agents; in a project, also its\n" +
			"team file, programs, store and supervisor. It runs nothing that the project names.\n" +
			"The exit status is 1 for a failure, and 0 if there are only warnings.",
		Example: "  crux doctor\n  crux doctor -C ../shop --json",
		RunE: tidily(func(command *cobra.Command, _ []string) (err error) {
			findings := doctor.Examine(command.Context(), a.dir)
			if err := command.Context().Err(); err != nil {
				return err
			}
			levels := map[doctor.Level]int{}
			for _, finding := range findings {
				levels[finding.Level]++
			}
			if levels[doctor.Failure] > 0 {
				err = errReported
			}
			if a.json {
				return errors.Join(err, printJSON(map[string]any{"ok": err == nil, "findings": findings}))
			}
			printFindings(findings)
			fmt.Printf("\n%s, %s.\n", count(levels[doctor.Failure], "failure"), count(levels[doctor.Warning], "warning"))
			return err
		}),
	}
}

func printFindings(findings []doctor.Finding) {
	colours := map[doctor.Level]string{doctor.OK: green, doctor.Warning: yellow, doctor.Failure: red}
	for _, f := range findings {
		fmt.Println(padded(colours[f.Level], string(f.Level), 8), padded(bold, f.Check, 11), printable(f.Message))
		if f.Fix != "" {
			fmt.Println(padded("", "", 20), paint(dim, "fix:"), printable(f.Fix))
		}
	}
}
