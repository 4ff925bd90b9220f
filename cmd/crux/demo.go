package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/setup/demo"
	"crux/internal/tmux"
	"crux/pkg/types"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Args: cobra.NoArgs,
		Short: "Watch a team of scripted agents do a small job",
		Long: "Three scripted agents total a file of orders in a temporary folder, and run into a rate\n" +
			"limit and a crash on the way. It needs only tmux, and leaves nothing behind.",
		Example: "  crux demo\n  crux demo --json",
		RunE: withSignalCleanup(func(command *cobra.Command, _ []string) error {
			if _, err := tmux.Version(); err != nil {
				return err
			}
			if a.json {
				result, err := demo.Run(command.Context(), func(demo.Step) error { return nil })
				return errors.Join(err, printJSON(result))
			}
			fmt.Print(colorize(bold, "A planner, an engineer and a reviewer do a small job in a temporary folder."), "\n",
				"The agents are scripted, mishaps included: no model is called. The supervisor,\n",
				"the tmux panes and the routes are real, and these lines come from the event log.\n\n")
			result, err := demo.Run(command.Context(), printDemoStep)
			if err != nil {
				return err
			}
			fmt.Printf("\n%s %s agrees with the orders: %s\n", colorize(green, "Checked:"), result.File,
				strings.Join(strings.Fields(result.Content)[1:], "  "))
			fmt.Printf("%s done in %.1fs, through %s and %s.\n", types.Count(len(result.Messages), "message"), result.Seconds,
				types.Count(result.RateLimits, "rate limit"), types.Count(result.Crashes, "restart"))
			fmt.Printf("The team has stopped, and %s is removed.\n\nFor a team of your own, run %s in a project.\n",
				types.StripControls(result.Folder), colorize(bold, "crux init"))
			return nil
		}),
	}
}

func printDemoStep(step demo.Step) error {
	const margin, width = 32, 48 // together they fill 80 columns
	colours := map[string]string{types.User: bold, "planner": magenta, "engineer": cyan, "reviewer": blue}
	who := pad(colours[step.Who], step.Who, 19)
	label := ""
	colour := ""
	switch {
	case step.To != "":
		who = pad(colours[step.Who], step.Who, 8) + colorize(dim, " → ") + pad(colours[step.To], step.To, 8)
	case step.State != "":
		label = string(step.State)
		colour = stateColour(step.State)
	default:
		label = string(step.Status)
		colour = statusColour(step.Status)
	}
	text := step.Text
	if label != "" {
		text = strings.TrimSuffix(label+" · "+text, " · ")
	}
	lines := wrap(types.StripControls(text), width)
	lines[0] = colorize(colour, label) + strings.TrimPrefix(lines[0], label)
	if step.Note != "" {
		for _, line := range wrap("("+step.Note+")", width) {
			lines = append(lines, colorize(dim, line))
		}
	}
	_, err := fmt.Printf("%s  %s  %s %s\n", colorize(dim, fmt.Sprintf("%4.1fs", step.Seconds)), who, pad(dim, step.ID, 3),
		strings.Join(lines, "\n"+strings.Repeat(" ", margin)))
	return err
}

// wrap breaks text between words. It returns at least one line.
func wrap(text string, width int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		last := &lines[len(lines)-1]
		if *last == "" || len(*last)+1+len(word) <= width {
			*last = strings.TrimSpace(*last + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
