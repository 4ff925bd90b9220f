package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/task/draft"
	"crux/internal/task/plan"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// endDraftTimeout limits the wait for a drafter to be removed. The supervisor goes on with that in any case.
const endDraftTimeout = 30 * time.Second

// planFlags are the flags of `crux plan`.
type planFlags struct {
	output, to string
	isForced   bool
	timeout    timeoutFlag
}

func (a *app) planCommand() *cobra.Command {
	var flags planFlags
	command := &cobra.Command{
		Use: "plan SPEC.md", Args: cobra.ExactArgs(1),
		Short: "Have an agent draft a plan of tasks from a spec",
		Long: "A read-only copy of an agent reads the spec and the repository, and drafts small tasks, each\n" +
			"with its files and a check. crux sends faults back to it. No task starts until you give the\n" +
			"plan to `crux run`. If SPEC.md is -, it is read from standard input. crux starts the team\n" +
			"if it is down, and leaves it running.",
		Example: "  crux plan SPEC.md -o plan.yaml\n  crux run plan.yaml",
		RunE:    func(command *cobra.Command, args []string) error { return a.draftPlan(command, args[0], flags) },
	}
	command.Flags().StringVarP(&flags.output, "output", "o", "", "write the plan to `FILE`, instead of printing it")
	command.Flags().BoolVarP(&flags.isForced, "force", "f", false, "replace that file if it exists")
	command.Flags().StringVar(&flags.to, "to", "", "the `AGENT` or the role that drafts it; by default a planner, a lead or a worker")
	command.Flags().Var(&flags.timeout, "timeout", "stop the agent after this long")
	completeFlag(command, "to", a.agentNames)
	return command
}

func (a *app) draftPlan(command *cobra.Command, file string, flags planFlags) error {
	if flags.output == "-" {
		flags.output = ""
	}
	spec, err := a.readSpec(file)
	if err != nil {
		return err
	}
	if err := a.checkPlanOutput(file, flags); err != nil {
		return err
	}
	cfg, err := a.appliedConfig()
	if err != nil {
		return err
	}
	project := draft.Project{Team: cfg.Agents, Work: cfg.Work}
	if !slices.ContainsFunc(cfg.Agents, func(agent types.AgentConfig) bool { return agent.Worktree }) {
		return types.Invalidf("no agent could do a plan's tasks; add `worktree: true` to those that are to take them")
	}
	// Signals are caught only from here on, so that Ctrl-C still ends a read of standard input.
	return withSignalCleanup(func(command *cobra.Command, _ []string) error {
		ctx, cancel := flags.timeout.context(command)
		defer cancel()
		var drafted draft.Draft
		project.Known, _, err = a.readTasks(ctx)
		if err == nil {
			drafted, err = a.askForPlan(ctx, cfg, spec, project, flags)
		}
		if err == nil && len(drafted.Faults) == 0 {
			return a.printPlan(drafted, plan.Again{}.Order(drafted.Tasks, project.Known), flags)
		}
		return a.printFailedDraft(drafted, flags.timeout.describeTimeout(err, "the agent was stopped, and there is no plan"))
	})(command, nil)
}

func (a *app) readSpec(file string) (draft.Spec, error) {
	if file == "-" {
		return draft.ReadSpec("standard input", os.Stdin)
	}
	opened, err := os.Open(a.resolvePath(file))
	if err != nil {
		return draft.Spec{}, types.Invalidf("%v; give the path of a spec", err)
	}
	defer opened.Close()
	return draft.ReadSpec(file, opened)
}

// checkPlanOutput finds out what would keep the plan from being saved, before an agent spends time on it.
func (a *app) checkPlanOutput(spec string, flags planFlags) error {
	if flags.output == "" {
		return nil
	}
	path := a.resolvePath(flags.output)
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return types.Invalidf("there is no folder %s to write the plan in", filepath.Dir(flags.output))
	}
	existing, err := os.Stat(path)
	specInfo, _ := os.Stat(a.resolvePath(spec)) // nil for standard input
	switch {
	case err != nil:
		return nil
	case existing.IsDir() || os.SameFile(existing, specInfo):
		return types.Invalidf("%s is a folder, or the spec itself; name another file with -o", flags.output)
	case !flags.isForced:
		return types.Invalidf("%s exists; name another file, or replace it with --force", flags.output)
	}
	return nil
}

// askForPlan adds a drafter to the team, and removes it again when it has answered.
func (a *app) askForPlan(ctx context.Context, cfg *config.Config, spec draft.Spec, p draft.Project, flags planFlags) (draft.Draft, error) {
	client, err := a.startTeamIfDown(ctx, cfg, false)
	if err != nil {
		return draft.Draft{}, err
	}
	request := api.DraftRequest{Key: rand.Text(), Like: flags.to, PID: os.Getpid()}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endDraftTimeout)
		defer cancel()
		_, _ = api.EndDraft.Do(ctx, client, request) // if this fails, the supervisor sees this process end
	}()
	drafter, err := api.StartDraft.DoWithRetry(ctx, client, request)
	if err != nil {
		return draft.Draft{}, err
	}
	note := fmt.Sprintf("%s is drafting the plan; `crux attach %s` shows it", drafter.Name, types.ShellWord(drafter.Name))
	return draft.Make(spec, p, func(prompt string) (string, error) {
		printNote("%s", note)
		note = "the draft has faults, which " + drafter.Name + " is mending"
		sent, err := api.Send.DoWithRetry(ctx, client, types.SendRequest{To: drafter.Name, Text: prompt, Key: rand.Text()})
		if err != nil {
			return "", err
		}
		m, err := a.awaitMessage(ctx, client, sent[0], false, flags.timeout)
		return m.Reply, err
	})
}

// draftedPlan is what `crux plan --json` prints.
type draftedPlan struct {
	// Plan is the text of the plan file or, if there are Faults, the last draft. File is where it was saved, or "".
	Plan   string        `json:"plan"`
	File   string        `json:"file"`
	Tasks  []draftedTask `json:"tasks"`
	Faults []string      `json:"faults"`
}

type draftedTask struct {
	types.PlannedTask
	After []string `json:"after"`
	Step  int      `json:"step"`
}

// printPlan saves or prints a plan that has no faults, and then shows its order and its checks.
func (a *app) printPlan(drafted draft.Draft, order []plan.OrderedTask, flags planFlags) (err error) {
	result := draftedPlan{Plan: drafted.Text, Faults: []string{}}
	for _, row := range order {
		at := slices.IndexFunc(drafted.Tasks, func(t types.PlannedTask) bool { return t.ID == row.ID })
		result.Tasks = append(result.Tasks, draftedTask{drafted.Tasks[at], row.After, row.Step})
	}
	if flags.output != "" {
		if err = savePlan(a.resolvePath(flags.output), drafted.Text, flags.isForced); err == nil {
			result.File = flags.output
		}
	}
	switch {
	case a.json:
		return errors.Join(err, printJSON(result))
	case result.File != "":
		printLine("%s", describePlan(result.Tasks))
		printLine("Nothing was started. Read the plan and its checks; `crux run %s` then runs it.", types.ShellWord(result.File))
		return nil
	}
	// As comments, these leave the output a plan file.
	fmt.Println(drafted.Text)
	for line := range strings.Lines(describePlan(result.Tasks) + "Nothing was started.") {
		printLine("# %s", strings.TrimSuffix(line, "\n"))
	}
	return err
}

func savePlan(path, text string, mayReplace bool) error {
	mode := os.O_EXCL // the file may have appeared while the agent was at work
	if mayReplace {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("the plan is printed, as it could not be saved: %w", err)
	}
	return nil
}

// describePlan lists tasks in their order. Each check is shown in full, since it is a command that will run.
func describePlan(tasks []draftedTask) string {
	var out strings.Builder
	step := 0
	for _, task := range tasks {
		if task.Step != step {
			step = task.Step
			fmt.Fprintf(&out, "Step %d\n", step)
		}
		fmt.Fprintf(&out, "  %s  %s", task.ID, format.OneLine(task.Title, 100))
		if len(task.After) > 0 {
			fmt.Fprintf(&out, "  (after %s)", strings.Join(task.After, ", "))
		}
		fmt.Fprintf(&out, "\n    $ %s\n", strings.ReplaceAll(task.Check, "\n", "\n      "))
	}
	return types.EscapeHidden(out.String())
}

// printFailedDraft prints the last draft, if there is one, and returns its faults. cause is why the agent was cut off, or nil.
func (a *app) printFailedDraft(drafted draft.Draft, cause error) error {
	if drafted.Replies == 0 {
		return cause
	}
	if a.json {
		cause = errors.Join(cause, printJSON(draftedPlan{Plan: drafted.Text, Tasks: []draftedTask{}, Faults: drafted.Faults}))
	} else {
		fmt.Print(types.StripControls(drafted.Text))
	}
	return errors.Join(cause, fmt.Errorf("after %s, the draft still has faults; it is printed, and was not saved:\n  %s",
		types.Count(drafted.Replies, "turn"), strings.Join(drafted.Faults, "\n  ")))
}
