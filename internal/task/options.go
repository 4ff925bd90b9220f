package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/glob"
	"crux/internal/store"
	"crux/pkg/types"
)

// A task's options are its title, priority, base, check and files. This file sets them, for a plan and for an
// edit. priority.go, base.go, check.go, claims.go and scope.go have what they do.

const (
	maxDefaultTitleBytes = 120
	maxTitleBytes        = 1 << 10
	maxCheckBytes        = 16 << 10
	// maxFilesBytes is for all of a task's patterns together.
	maxFilesBytes = 32 << 10
)

// defaultTitle returns the first line of a text that is not blank, without the marks of a Markdown heading.
func defaultTitle(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(types.StripControls(text)), "\n")
	heading, isHeading := strings.CutPrefix(strings.TrimLeft(line, "#"), " ")
	if isHeading {
		line = heading
	}
	return types.Truncate(oneLine(line), maxDefaultTitleBytes)
}

func oneLine(text string) string { return strings.Join(strings.Fields(types.StripControls(text)), " ") }

// ownTitle returns the title that a task was given, or "" if its title follows its text.
func ownTitle(t *store.Task) string {
	if t.Title == defaultTitle(t.Text) {
		return ""
	}
	return t.Title
}

// definitionOf returns a task as a plan would have it.
func definitionOf(t *store.Task) types.PlannedTask {
	return types.PlannedTask{
		ID: t.ID, Text: t.Text, To: t.To, After: t.After,
		Title: ownTitle(t), Priority: t.Priority, Base: OwnBase(t), Check: t.Check, Files: t.Files, Issue: t.Issue,
	}
}

func optionsOf(p types.PlannedTask) store.PlannedOptions {
	return store.PlannedOptions{Title: p.Title, Priority: p.Priority, Base: p.Base, Check: p.Check, Files: p.Files}
}

// problemOfOptions is problemOf for a task's options.
func problemOfOptions(t types.PlannedTask) string {
	switch {
	case len(t.Check) > maxCheckBytes:
		return "has a check of over 16 KiB; put it in a script"
	case strings.ContainsRune(t.Check, 0):
		return "has a NUL character in its check, which no shell can be given"
	case len(strings.Join(t.Files, ",")) > maxFilesBytes:
		return "has over 32 KiB of files; name folders, or use *"
	}
	for _, pattern := range t.Files {
		if err := glob.Validate(pattern); err != nil {
			return fmt.Sprint("has a mistake in its files: ", err)
		}
	}
	return ""
}

// keepEdits returns the planned tasks, each with the present value of the options that its plan has not changed.
// Only a plan file is complete, so any other request also keeps the options that it leaves out.
func (b *Board) keepEdits(plan types.Plan) []types.PlannedTask {
	isComplete := plan.Run != nil
	planned := slices.Clone(plan.Tasks)
	for i := range planned {
		p := &planned[i]
		t := b.byID[p.ID]
		if t == nil || t.Text != p.Text {
			continue
		}
		last := t.Progress.Options.Planned
		now := definitionOf(t)
		keepUnchanged(&p.Title, last.Title, now.Title, isComplete)
		keepUnchanged(&p.Priority, last.Priority, now.Priority, isComplete)
		keepUnchanged(&p.Base, last.Base, now.Base, isComplete)
		keepUnchanged(&p.Check, last.Check, now.Check, isComplete)
		if slices.Equal(p.Files, last.Files) || !isComplete && len(p.Files) == 0 {
			p.Files = now.Files
		}
	}
	return planned
}

func keepUnchanged[T comparable](planned *T, last, now T, isComplete bool) {
	var zero T
	if *planned == last || !isComplete && *planned == zero {
		*planned = now
	}
}

// checkOptions refuses options that someone may not give to a task. t is nil if the task is new, or starts anew.
func (b *Board) checkOptions(t *store.Task, who string, next types.PlannedTask) error {
	if t != nil && !mayChangeBase(t) && b.baseFor(t, next.Base) != t.Base {
		return types.Invalidf("task %s has started from %s, so its base cannot change; add a task with a new id for %s",
			t.ID, t.Base, b.baseFor(t, next.Base))
	}
	check := strings.TrimSpace(next.Check)
	if existing := b.byID[next.ID]; check == "" || existing != nil && existing.Check == check {
		return nil
	}
	return b.checkMayRun(who, check)
}

// setOptions gives a task, which has its new text, the options of next. It returns the names of those that have changed.
func (b *Board) setOptions(t *store.Task, who string, next types.PlannedTask) (changed []string) {
	options := &t.Progress.Options
	title := cmp.Or(types.Truncate(oneLine(next.Title), maxTitleBytes), defaultTitle(t.Text))
	if title != t.Title {
		changed = append(changed, "title")
		t.Title = title
	}
	if next.Priority != t.Priority {
		changed = append(changed, "priority")
		t.Priority = next.Priority
	}
	if base := b.baseFor(t, next.Base); base != t.Base {
		changed = append(changed, "base")
		t.Base = base
	}
	options.HasOwnBase = next.Base != ""
	if check := strings.TrimSpace(next.Check); check != t.Check {
		changed = append(changed, "check")
		author, _ := b.findMember(who)
		t.Check = check
		options.IsCheckConfined = author.Sandbox
	}
	if !slices.Equal(next.Files, t.Files) {
		changed = append(changed, "files")
		t.Files = next.Files
	}
	if changesRules(changed) {
		t.Progress.NeedsTextResent = t.Progress.AwaitedMessage != ""
		t.Progress.SettingsDigest = "" // so that even a person's merge checks it again
	}
	return changed
}

// changesRules reports whether one of the changed options is a rule for the agent's work.
func changesRules(changed []string) bool {
	return slices.Contains(changed, "check") || slices.Contains(changed, "files")
}

// followsPlan reports whether a task that is not retried takes a plan's new options.
func followsPlan(t *store.Task, plan types.Plan) bool {
	return plan.Run != nil && t.Status != types.TaskMerged && !isLanding(t)
}

// replan gives a task that is under way the options that its plan has now.
func (b *Board) replan(t *store.Task, who string, planned types.PlannedTask) {
	b.handleEdited(t, who, b.setOptions(t, who, planned))
}
