// Package describe writes a pull request's title and body. It does no I/O.
//
//   - describe.go puts them together.
//   - template.go finds the repository's template, and fits a description to it.
//   - section.go writes the part of the body that is crux's own.
//   - commit.go has a commit close its issue.
//   - inert.go keeps an agent's text from acting on the forge.
package describe

import (
	"cmp"
	"strings"

	"crux/internal/markdown"
	"crux/pkg/types"
)

// The markers around crux's section.
const (
	markerPrefix = "<!-- crux:"
	beginMarker  = markerPrefix + "begin -->"
	endMarker    = markerPrefix + "end -->"
)

// GitHub takes a body of 65,536 characters, and Gitea a title of 255. The rest is for masked secrets.
const (
	maxBodyBytes        = 64_000
	maxDescriptionBytes = 32_000
	maxTitleBytes       = 240
)

// Task is what a pull request tells of its task.
type Task struct {
	// Agent is "" for a revert that has needed none.
	ID, Agent string
	// Commit is the pushed commit that has passed. Others may push later ones.
	Commit string
	// CommitMessage is that of the commit that has passed.
	CommitMessage string
	// Description is what the agent wrote for the pull request, and Summary is its last report. Either may be "".
	Description, Summary string
	// Template is the repository's, from ParseTemplate, or "".
	Template string

	// Gates are those that the commit has passed, and Hooks the names of the commit hooks.
	Gates []Gate
	Hooks []string
	// Check is the task's own command, or "".
	Check string
	// Reviewer is the agent that has passed it, or "". IsVouchedFor is true if a person has sent it on instead.
	Reviewer     string
	IsVouchedFor bool

	// These are as in types.Task.
	Risks      []types.Risk
	OldTests   *types.OldTests
	OutOfScope []string
	LeftOut    []types.LeftOut
	// StackedOn is the number of the pull request on which this one builds, or 0.
	StackedOn int
	// Issue is the number of the issue that it closes, or 0.
	Issue int
	// Rounds counts the times that the pull request's feedback has gone to the agent.
	Rounds int
}

// Gate is a gate's name and command.
type Gate struct{ Name, Run string }

// Title returns the title of a new pull request.
func Title(t Task) string {
	subject, _, _ := strings.Cut(strings.TrimSpace(markdown.Clean(t.CommitMessage)), "\n")
	return types.Truncate(CloseOnly(cmp.Or(strings.TrimSpace(subject), t.ID), t.Issue), maxTitleBytes)
}

// Body returns the body of a new pull request.
func Body(t Task) string {
	description := cmp.Or(strings.TrimSpace(markdown.Clean(t.Description)), commitBody(t.CommitMessage), strings.TrimSpace(markdown.Clean(t.Summary)))
	return paragraphs(inert(follow(t.Template, description), t.Issue, maxDescriptionBytes), section(t, maxAnswerBytes))
}

// Update returns an existing body with crux's section brought up to date. The rest may be a person's, and stays.
func Update(body string, t Task) string {
	before, after := cutSection(body)
	updated := before + section(t, maxAnswerBytes) + after
	if len(updated) > maxBodyBytes {
		updated = before + section(t, 0) + after
	}
	if len(updated) > maxBodyBytes {
		return body
	}
	return updated
}

// cutSection returns what comes before and after crux's section. If a person has removed a marker, nothing
// tells their words from crux's, so the new section goes at the end.
func cutSection(body string) (before, after string) {
	begin := strings.LastIndex(body, beginMarker)
	if begin >= 0 {
		if _, after, hasEnd := strings.Cut(body[begin:], endMarker); hasEnd {
			return body[:begin], after
		}
	}
	if strings.TrimSpace(body) == "" {
		return "", ""
	}
	return closeFence(body) + "\n\n", ""
}
