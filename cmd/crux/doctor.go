package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/setup/doctor"
	"crux/internal/ui/format"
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
			"warnings.",
		Example: "  crux doctor\n  crux doctor --live\n  crux doctor -C ../shop --json",
		RunE:    withSignalCleanup(func(command *cobra.Command, _ []string) error { return a.runDoctor(command.Context(), live) }),
	}
	command.Flags().BoolVar(&live, "live", false, "also run the setup command and the gates on the base branch, in a fresh worktree")
	return command
}

func (a *app) runDoctor(ctx context.Context, isLive bool) (err error) {
	var findings []doctor.Finding
	show := func(more []doctor.Finding) {
		findings = append(findings, more...)
		if !a.json && ctx.Err() == nil {
			printFindings(more)
		}
	}
	show(doctor.Check(ctx, a.dir))
	if isLive && ctx.Err() == nil {
		show(doctor.CheckLive(ctx, a.dir, findings, func(text string) { printNote("%s", text) }))
	}
	if ctx.Err() != nil {
		return ctx.Err()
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
	fmt.Printf("\n%s, %s.\n", format.Count(levels[doctor.Failure], "failure"), format.Count(levels[doctor.Warning], "warning"))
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
