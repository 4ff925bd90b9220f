package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/pkg/types"
)

// connectorsTestCommand is not in connectors_test.go, because Go would take that file for a test.
func (a *app) connectorsTestCommand() *cobra.Command {
	var prompt string
	timeout := timeoutFlag(2 * time.Minute)
	command := &cobra.Command{
		Use: "test NAME|FILE", Args: cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return catalog.Names(a.projectRoot()), cobra.ShellCompDirectiveDefault
		},
		Short: "Try a connector step by step, and show each result and time",
		Long: "The steps are load, fingerprint, domains, recon, session, turn and close. The turn\n" +
			"spends tokens; an empty --prompt skips the session. A FILE ends in .lua or has\n" +
			"a / in it, and is not saved. The exit status is 1 if a step fails.",
		Example: "  crux connectors test my-agent\n  crux connectors test ./draft.lua --prompt \"What is 6 * 7?\" --json",
		RunE: withSignalCleanup(func(command *cobra.Command, args []string) error {
			find := a.findScript
			if strings.HasSuffix(args[0], ".lua") || strings.Contains(args[0], "/") {
				find = a.readScriptFile
			}
			script, err := find(args[0])
			if err != nil {
				return err
			}
			options := author.TryOptions{Prompt: prompt, Timeout: cmp.Or(time.Duration(timeout), math.MaxInt64)}
			options.OnStep = func(step author.Step) {
				if !a.json && command.Context().Err() == nil {
					printConnectorStep(step)
				}
			}
			if options.Dir, err = filepath.Abs(a.dir); err != nil {
				return err
			}
			steps, ok := author.Try(command.Context(), script, options)
			if err := command.Context().Err(); err != nil {
				return err
			}
			if !ok {
				err = errReported
			}
			if a.json {
				return errors.Join(err, printJSON(map[string]any{"ok": ok, "steps": steps}))
			}
			return err
		}),
	}
	command.Flags().StringVar(&prompt, "prompt", "Reply with the word OK.", "the `TEXT` of the turn")
	command.Flags().Var(&timeout, "timeout", "give each step this long")
	return command
}

func printConnectorStep(step author.Step) {
	colours := map[author.Status]string{author.OK: green, author.Failed: red, author.Skipped: dim}
	took := ""
	if step.Status != author.Skipped {
		took = fmt.Sprint(step.Milliseconds, " ms")
	}
	text := types.StripControls(strings.Join(append([]string{strings.TrimSpace(step.Detail)}, step.Notes...), "\n"))
	fmt.Printf("%s %s %8s  %s\n", pad(colours[step.Status], string(step.Status), 7), pad(bold, step.Name, 11), took,
		strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 30)))
}
