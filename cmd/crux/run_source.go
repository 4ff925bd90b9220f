package main

import (
	"cmp"
	"context"
	"fmt"

	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/task/forge"
	"crux/internal/task/forge/access"
	"crux/internal/task/plan"
	"crux/pkg/types"
)

// loadTasks reads and checks the plan, the checklist or the issues that source names. It marks the reverted
// tasks in known. Only a plan has to have a task.
func (a *app) loadTasks(
	ctx context.Context, source types.RunOptions, cfg *config.Config, known []types.Task, isAgain bool,
) (planned []types.PlannedTask, again plan.Again, err error) {
	path := a.resolvePath(source.File)
	var list plan.List
	switch {
	case source.Issues != "":
		list, err = readIssues(ctx, source.Issues, cfg, known)
	case plan.IsChecklist(path):
		list, err = plan.ReadChecklist(path, cfg.Root, known)
	default:
		return a.loadPlan(ctx, path, source.To, cfg, known, isAgain)
	}
	if err != nil {
		return nil, again, err
	}
	printNotes(list.Notes)
	if _, err := markReverted(ctx, cfg, list.Tasks, known); err != nil {
		return nil, again, err
	}
	again = noteAgain(list.Tasks, known, isAgain)
	list, err = list.Check(source.To, plan.Team(cfg.Agents, a.knownAgents()), again.Binding(list.Tasks, known))
	printNotes(list.Notes)
	return list.Tasks, again, err
}

func (a *app) loadPlan(
	ctx context.Context, path, to string, cfg *config.Config, known []types.Task, isAgain bool,
) (planned []types.PlannedTask, again plan.Again, err error) {
	entries, err := config.LoadPlan(path)
	if err != nil {
		return nil, again, err
	}
	for i := range entries {
		entries[i].To = cmp.Or(entries[i].To, to)
	}
	planned = plan.Tasks(entries)
	if err := noteReverted(ctx, cfg, planned, known); err != nil {
		return nil, again, err
	}
	again = noteAgain(planned, known, isAgain)
	planned, err = plan.Check(path, entries, plan.Team(cfg.Agents, a.knownAgents()), again.Binding(planned, known))
	return planned, again, err
}

func readIssues(ctx context.Context, label string, cfg *config.Config, known []types.Task) (plan.List, error) {
	client, err := access.NewSite(cfg.Root, cfg.Work.Forge, environ.All()).Forge(ctx)
	if err != nil {
		return plan.List{}, err
	}
	issues, err := client.Issues(ctx, label)
	var open []forge.PullRequest
	if err == nil && cfg.Work.Merge == config.MergePR {
		open, err = client.OpenPullRequests(ctx)
	}
	return plan.FromIssues(issues, open, known), err
}

// noteAgain says what --again does.
func noteAgain(planned []types.PlannedTask, known []types.Task, isAgain bool) (again plan.Again) {
	if isAgain {
		again = plan.AgainFor(planned, known)
	}
	if again.Note != "" {
		printNote("%s", again.Note)
	}
	return again
}

func printNotes(notes []string) {
	for _, note := range notes {
		printNote("%s", note)
	}
}

// printNothingToDo ends a run that has no task.
func (a *app) printNothingToDo(source types.RunOptions, isDryRun bool) error {
	text := source.File + " has no open item to do."
	if source.Issues != "" {
		text = fmt.Sprintf("There is no open issue with the label %q to do.", source.Issues)
	}
	if isDryRun {
		return a.printResult([]plan.OrderedTask{}, "%s", text)
	}
	return a.printResult(plan.ResultOf(nil, nil), "%s", text)
}
