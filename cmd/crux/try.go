package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"crux/internal/config"
	"crux/internal/setup/try"
	"crux/internal/task/forge/access"
	"crux/internal/tmux"
	"crux/pkg/types"
)

func (a *app) tryCommand() *cobra.Command {
	var timeout timeoutFlag
	command := &cobra.Command{
		Use: "try PLUGIN [TEXT]", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeFirstArg(a.pluginNames),
		Short: "Run one turn of a plugin, and show what matched each line",
		Long: "Starts the plugin's program outside the team, with the settings of the first agent\n" +
			"that uses it. Without TEXT it stops at the prompt. If TEXT is -, it reads standard input.\n\n" +
			"Without --timeout, it gives up after 5s with no prompt (30s for a full-screen agent),\n" +
			"after the same time on an unchanging screen that nothing matches, or after a turn of 2m.",
		Example: "  crux try python\n  crux try python \"print(6 * 7)\"\n  crux try claude \"Say hello\" --timeout 5m --json",
		RunE: func(command *cobra.Command, args []string) error {
			options, settings, err := a.tryOptions(args[0])
			if err != nil {
				return err
			}
			if len(args) > 1 {
				if options.Text, err = readPrompt(args[0], args[1]); err != nil {
					return err
				}
			}
			if _, err := tmux.Version(); err != nil {
				return err
			}
			options.Timeout = time.Duration(timeout)
			options.Show = printObservation
			if a.json {
				options.Show = func(try.Observation) error { return nil }
			} else {
				printLine("Trying %s in %s, with %s.", options.Agent.Plugin, options.Agent.Workdir, settings)
			}
			// Signals are caught only from here on, so that Ctrl-C still ends a read of standard input.
			return withSignalCleanup(func(command *cobra.Command, _ []string) error {
				result, err := try.Run(command.Context(), options)
				if a.noInput && errors.Is(err, try.ErrBlocked) {
					err = errors.Join(err, errNeedsPerson)
				}
				return errors.Join(err, a.printTryResult(result, options.Text != ""))
			})(command, args)
		},
	}
	command.Flags().Var(&timeout, "timeout", "give up after this long, in place of the default timeouts")
	return command
}

// tryOptions returns the options for a plugin, and says for the user whose settings they have.
func (a *app) tryOptions(plugin string) (options try.Options, settings string, err error) {
	cfg, err := a.loadConfig()
	if errors.Is(err, config.ErrNotFound) {
		cfg = &config.Config{}
		cfg.Root, err = filepath.Abs(a.dir)
	}
	if err != nil {
		return options, "", err
	}
	access.Withhold(context.Background(), cfg)
	options, isInTeam, err := try.OptionsFor(cfg, plugin)
	if isInTeam {
		return options, "the settings of " + options.Agent.Name, err
	}
	return options, "the default settings", err
}

func printObservation(observation try.Observation) error {
	titles := map[string]string{try.StagePrompt: "At the prompt", try.StageWorking: "During the turn", try.StageEnd: "At the end"}
	state := colorize(stateColour(observation.State), string(observation.State))
	text := fmt.Sprintf("\n%s %s (%s)\n", colorize(bold, titles[observation.Stage]+":"), state, observation.Rule)
	labels := make([]string, len(observation.Lines))
	width := 1
	for i, line := range observation.Lines {
		labels[i] = strings.Join(line.Matches, ", ")
		if line.Typed {
			labels[i] += " + text"
		}
		width = max(width, len(labels[i]))
	}
	for i, line := range observation.Lines {
		colour := cyan
		if labels[i] == "" {
			labels[i] = "-"
			colour = dim
		}
		text += "  " + pad(colour, labels[i], width) + "  " + try.Quote(shorten(line.Text)) + "\n"
	}
	_, err := fmt.Print(text)
	return err
}

// shorten cuts the middle out of a long line, since patterns look at its ends.
func shorten(text string) string {
	const half = 40
	width := runewidth.StringWidth(text)
	if width <= 2*half+1 {
		return text
	}
	return runewidth.Truncate(text, half, "") + runewidth.TruncateLeft(text, width-half, "…")
}

func (a *app) printTryResult(result try.Result, hasSentText bool) (err error) {
	switch {
	case a.json:
		return printJSON(result)
	case result.Reply != "":
		_, err = fmt.Printf("\n%s\n%s\n", colorize(bold, "Reply:"), types.StripControls(result.Reply))
	case result.OK && hasSentText:
		_, err = fmt.Println("\nThe reply is empty.")
	case result.OK:
		_, err = fmt.Printf("\nThe prompt is found. To run a turn: crux try %s TEXT\n",
			types.ShellWord(types.StripControls(result.Plugin)))
	}
	if !result.OK && len(result.Observations) > 0 {
		fmt.Println()
	}
	return err
}
