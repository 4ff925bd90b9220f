package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/setup/doctor"
	"crux/pkg/types"
)

func (a *app) doctorCommand() *cobra.Command {
	var live bool
	command := &cobra.Command{
		Use: "doctor", Args: cobra.NoArgs,
		Short: "Check this machine and the project, and say how to fix any problem",
		Long: "Checks tmux, the folder for sockets and the installed agents; in a project, also its\n" +
			"team file, programs, repository, store and supervisor. Without --live it runs nothing\n" +
			"that the project names. The exit status is 1 for a failure, and 0 if there are only\n" +
			"warnings.\n\n" +
			"--live rehearses a night. It runs the gates on the base, has each agent take a turn,\n" +
			"which uses some tokens, sends a notice, and names all that would wait for a person.",
		Example: "  crux doctor\n  crux doctor --live\n  crux doctor -C ../shop --json",
		RunE: withSignalCleanup(func(command *cobra.Command, _ []string) error {
			if live {
				return a.runDoctor(command.Context(), &doctor.LiveOptions{})
			}
			return a.runDoctor(command.Context(), nil)
		}),
	}
	command.Flags().BoolVar(&live, "live", false, "also rehearse a night: the gates, a turn of each agent, and a notice")
	return command
}

// runDoctor prints the findings. live is nil to run nothing of the project.
func (a *app) runDoctor(ctx context.Context, live *doctor.LiveOptions) (err error) {
	var findings []doctor.Finding
	show := func(more []doctor.Finding) {
		findings = append(findings, more...)
		if !a.json && ctx.Err() == nil {
			printFindings(more)
		}
	}
	show(doctor.Check(ctx, a.dir))
	if live != nil && ctx.Err() == nil {
		live.Progress = func(text string) { printNote("%s", text) }
		show(doctor.CheckLive(ctx, a.dir, findings, *live))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	levels := map[doctor.Level]int{}
	forPerson := 0
	for _, finding := range findings {
		levels[finding.Level]++
		if finding.Person {
			forPerson++
		}
	}
	if levels[doctor.Failure] > 0 {
		err = errReported
	}
	if a.json {
		return errors.Join(err, printJSON(map[string]any{"ok": err == nil, "findings": findings}))
	}
	fmt.Printf("\n%s, %s.\n", types.Count(levels[doctor.Failure], "failure"), types.Count(levels[doctor.Warning], "warning"))
	if forPerson > 0 {
		fmt.Printf("%d of them could have a night's work wait for you.\n", forPerson)
	}
	return err
}

func printFindings(findings []doctor.Finding) {
	colours := map[doctor.Level]string{doctor.OK: green, doctor.Warning: yellow, doctor.Failure: red}
	for _, f := range findings {
		fmt.Println(pad(colours[f.Level], string(f.Level), 8), pad(bold, f.Check, 11), types.StripControls(f.Message))
		for line := range strings.Lines(f.Output) {
			fmt.Println(pad("", "", 20), colorize(dim, "|"), types.StripControls(strings.TrimRight(line, "\r\n")))
		}
		if f.Log != "" {
			fmt.Println(pad("", "", 20), colorize(dim, "log:"), types.StripControls(f.Log))
		}
		if f.Fix != "" {
			fmt.Println(pad("", "", 20), colorize(dim, "fix:"), types.StripControls(f.Fix))
		}
	}
}
