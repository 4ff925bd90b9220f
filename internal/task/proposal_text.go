package task

import (
	"cmp"
	"context"
	"fmt"

	"crux/internal/store"
	"crux/internal/task/describe"
	"crux/internal/task/forge"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// maxTemplateBytes limits how much of a pull request template is used.
const maxTemplateBytes = 16 << 10

// describePullRequest returns the title and the body for the change that has passed. earlier is the pull
// request as the forge has it, or zero for a new one. The caller has to mask secrets.
func (j Job) describePullRequest(ctx context.Context, repo *worktree.Repo, earlier forge.Draft) (title, body string, err error) {
	change := passedChange(j.task.Progress)
	message, err := repo.CommitMessage(ctx, change.Head)
	if err != nil {
		return "", "", err
	}
	t := j.describedTask(message, repo.HidePaths(j.task.Agent))
	if earlier != (forge.Draft{}) {
		return cmp.Or(earlier.Title, describe.Title(t)), describe.Update(earlier.Body, t), nil
	}
	t.Template, err = readTemplate(ctx, repo, change.Start)
	return describe.Title(t), describe.Body(t), err
}

func (j Job) describedTask(commitMessage string, hidePaths func(string) string) describe.Task {
	t := j.task
	p := t.Progress
	described := describe.Task{
		ID: t.ID, Agent: t.Agent, Commit: p.Proposal.Remote.Head, Issue: t.Issue, StackedOn: j.parentNumber, Rounds: p.Proposal.Rounds,
		Risks: t.Risks, OutOfScope: t.OutOfScope, LeftOut: t.LeftOut,
		CommitMessage: hidePaths(commitMessage), Description: hidePaths(p.PRDescription), Summary: hidePaths(t.Summary),
		Hooks: p.PassedHooks, Check: hidePaths(checkOfChange(&t)), IsVouchedFor: p.IsMergeRequested || p.Proposal.IsVouchedFor,
	}
	for _, gate := range p.PassedGates {
		described.Gates = append(described.Gates, describe.Gate{Name: hidePaths(gate.Name), Run: hidePaths(gate.Run)})
	}
	if j.work.Review != "" {
		described.Reviewer = t.Reviewer
	}
	if t.OldTests != nil {
		described.OldTests = new(*t.OldTests)
		described.OldTests.Gate = hidePaths(t.OldTests.Gate)
	}
	return described
}

// recordProof stores what a change has passed, since a reload may change the gates before it is proposed.
func recordProof(t *store.Task, r Result) {
	if !t.ByPR {
		return
	}
	p := &t.Progress
	p.PassedHooks = r.check.Hooks
	p.PassedGates = nil
	for _, gate := range r.job.work.Gates {
		p.PassedGates = append(p.PassedGates, store.Gate{Name: gate.Name, Run: gate.Run})
	}
}

// readTemplate returns the pull request template that a commit has, or "".
func readTemplate(ctx context.Context, repo *worktree.Repo, commit string) (string, error) {
	files, err := repo.ListFiles(ctx, commit)
	file := describe.FindTemplate(files)
	if err != nil || file == "" {
		return "", err
	}
	content, err := repo.ReadFile(ctx, commit, file)
	return types.Truncate(describe.ParseTemplate(file, content), maxTemplateBytes), err
}

// describeWayOut tells an agent how its work leaves its worktree.
func describeWayOut(t *store.Task) string {
	const start = "crux commits what you leave uncommitted, runs the project's checks, and "
	if !t.ByPR {
		return start + "merges."
	}
	return start + "pushes your work as a pull request. Never push, and use no gh, tea or other client of the forge."
}

// askForDescription asks an agent for the text of a pull request that is yet to be opened. It returns "" for any other task.
func askForDescription(t *store.Task) string {
	const request = "With done, also give a pr_description: the pull request's body in Markdown, for a colleague who has not seen the task. " +
		"Your commit's subject is its title, and crux adds which checks have passed and which issue it closes. "
	switch {
	case !t.ByPR || t.PR != "":
		return ""
	case t.Progress.PRTemplate == "":
		return request
	}
	return fmt.Sprintf("%sFill in the repository's template, keep its headings, and tick only what you know to be true:\n"+
		"<template>\n%s\n</template>\n", request, t.Progress.PRTemplate)
}
