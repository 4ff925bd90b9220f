package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
)

// TaskTitle returns what names a task in a list. A team keeps its supervisor after an upgrade, and that may
// send no title.
func TaskTitle(task types.Task) string { return cmp.Or(task.Title, task.Text) }

// Fact is one named field of a task.
type Fact struct{ Name, Text string }

// TaskFacts returns what a task is asked to keep to, and how it relates to other work. It leaves out what is not set.
func TaskFacts(task types.Task) (facts []Fact) {
	add := func(name, text string) {
		if text != "" {
			facts = append(facts, Fact{name, text})
		}
	}
	add("PR", task.PR)
	if task.Issue != 0 {
		add("Issue", "#"+strconv.Itoa(task.Issue))
	}
	if task.Priority != 0 {
		add("Priority", strconv.Itoa(task.Priority))
	}
	add("Check", task.Check)
	add("Files", strings.Join(task.Files, ", "))
	add("After", strings.Join(task.After, ", "))
	if task.StackedOn != "" {
		add("Stacked", "on "+task.StackedOn)
	}
	if task.Reverts != "" {
		add("Reverts", strings.Join(append([]string{task.Reverts}, task.AlsoReverts...), ", "))
	}
	add("Affects", strings.Join(task.Dependents, ", "))
	add("Part of", task.Parent)
	add("Parts", strings.Join(task.Parts, ", "))
	return facts
}

// TaskRisks says what each of a task's risks means, one to a line.
func TaskRisks(task types.Task) string {
	var lines []string
	for _, risk := range task.Risks {
		line := string(risk) + ": " + risk.Meaning()
		if risk == types.RiskOutOfScope && task.OutOfScope != nil {
			line += ": " + strings.Join(task.OutOfScope, ", ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// storyLabelWidth fits the longest status.
const storyLabelWidth = 13

// StoryLabel returns an entry's label, with the spaces that line up the texts.
func StoryLabel(entry types.StoryEntry) string {
	return runewidth.FillRight(entry.Label, storyLabelWidth)
}

// IsFolded reports whether a story leaves out something that `crux task log --all` has.
func IsFolded(story []types.StoryEntry) bool {
	return slices.ContainsFunc(story, func(entry types.StoryEntry) bool { return entry.IsFolded })
}

// Story returns a task's story as lines of text. paint may colour a part of a line.
func Story(story []types.StoryEntry, paint func(types.Tone, string) string) string {
	var out strings.Builder
	indent := strings.Repeat(" ", len(time.DateTime)+2+storyLabelWidth)
	for _, entry := range story {
		timestamp := paint(types.ToneMuted, entry.Time.Local().Format(time.DateTime))
		line := timestamp + "  " + paint(entry.Tone, StoryLabel(entry)) + types.StripControls(entry.Text)
		out.WriteString(strings.TrimRight(line, " ") + "\n")
		for _, detail := range entry.Lines {
			out.WriteString(indent + types.StripControls(detail) + "\n")
		}
	}
	return out.String()
}
