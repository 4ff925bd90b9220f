// Package story tells what has happened to a task, as entries that every view shows alike. It does no I/O.
//
// Start at Build. turns.go has the turns, tools.go their tool calls, and fold.go shortens a long story.
package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

// Input is what is stored about a task. Each list has the oldest item first.
type Input struct {
	Task types.Task
	// Events are those of the task, of its messages and of their turns.
	Events   []types.Event
	Messages []types.Message
	Gates    []types.GateRun
	Risks    []types.RiskNote
	// Usage is what the task has used in all, and TurnUsage what is known of that by message.
	Usage     api.Usage
	TurnUsage map[string]api.Spending
}

// Build returns a task's story in order of time. Its risks and its cost come last.
func Build(in Input) []types.StoryEntry {
	entries := slices.Concat(taskEntries(in), turnEntries(in), toolEntries(in.Events))
	for _, run := range in.Gates {
		entries = append(entries, gateEntry(run))
	}
	slices.SortStableFunc(entries, func(a, b types.StoryEntry) int { return a.Time.Compare(b.Time) })
	entries = append(opening(in), entries...)

	end := entries[len(entries)-1].Time
	for _, note := range in.Risks {
		entries = append(entries, types.StoryEntry{
			Time: end, Kind: types.StoryRisk, Label: "risk", Tone: types.ToneWarn,
			Text: string(note.Risk) + ": " + note.Text, Lines: splitLines(strings.Join(note.Facts, "\n") + "\n" + note.Output), Risk: note.Risk,
		})
	}
	if in.Usage.Total.Sum > 0 {
		entries = append(entries, costEntry(in.Usage, end))
	}
	return entries
}

// opening returns the task as it was given, and says so if what followed has been pruned.
func opening(in Input) []types.StoryEntry {
	t := in.Task
	text := cmp.Or(t.OriginalText, t.Text)
	if at := slices.IndexFunc(in.Events, func(e types.Event) bool { return e.Kind == types.EventText }); at >= 0 {
		text = in.Events[at].Was
	}
	added := types.StoryEntry{Time: t.Created, Kind: types.StoryAdded, Label: "added", Tone: types.TonePlain}
	added.Text, added.Lines = quote("by "+t.From+" for "+t.To, text)
	// A task's first event is logged as it is added.
	if len(in.Events) > 0 && in.Events[0].Time.Sub(t.Created) < time.Minute {
		return []types.StoryEntry{added}
	}
	return []types.StoryEntry{added, {
		Time: t.Created, Kind: types.StoryGap, Label: "…", Tone: types.ToneMuted,
		Text: "its steps, tool calls and changes that are older than keep.events are gone",
	}}
}

// taskEntries tells of the events that the board has logged.
func taskEntries(in Input) (entries []types.StoryEntry) {
	lastMerge := -1
	for _, event := range in.Events {
		entry := types.StoryEntry{Time: event.Time, Agent: event.Agent, Tone: types.TonePlain, Text: oneLine(event.Detail, maxLineBytes)}
		switch event.Kind {
		case types.EventTask:
			entry.Kind = types.StoryStatus
			entry.Label = string(event.Status)
			entry.Status = string(event.Status)
			entry.Tone = cmp.Or(statusTones[types.TaskStatus(event.Status)], types.TonePlain)
			if types.TaskStatus(event.Status) == types.TaskMerged {
				lastMerge = len(entries)
			}
		case types.EventRemedy:
			entry.Kind = types.StoryRemedy
			entry.Label = "remedy"
			entry.Tone = types.ToneWarn
			entry.Remedy = event.Remedy
		case types.EventText:
			entry.Kind = types.StoryText
			entry.Label = "edited"
			entry.Text, entry.Lines = quote("it now reads", event.Detail)
		case types.EventReview:
			entry = reviewEntry(event)
		case types.EventChange:
			entry = changeEntry(event)
		default:
			continue
		}
		entries = append(entries, entry)
	}
	if t := in.Task; lastMerge >= 0 && t.Commit != "" {
		entries[lastMerge].Text = cmp.Or(entries[lastMerge].Text, fmt.Sprintf("into %s as %.10s", t.Base, t.Commit))
	}
	return entries
}

var statusTones = map[types.TaskStatus]types.Tone{
	types.TaskPassed:     types.ToneOK,
	types.TaskProposed:   types.ToneOK,
	types.TaskMerged:     types.ToneOK,
	types.TaskNeedsInput: types.ToneWarn,
	types.TaskReverted:   types.ToneWarn,
	types.TaskFailed:     types.ToneBad,
}

func reviewEntry(event types.Event) types.StoryEntry {
	entry := types.StoryEntry{
		Time: event.Time, Kind: types.StoryReview, Label: "verdict", Tone: types.ToneWarn, Agent: event.Agent, Status: event.Answer,
	}
	notes := event.Detail
	verdict := "gives no verdict"
	switch event.Answer {
	case "pass":
		verdict = "lets it pass"
		entry.Tone = types.ToneOK
	case "changes":
		verdict = "asks for changes"
	}
	if notes == event.Answer {
		notes = ""
	}
	entry.Text, entry.Lines = quote(event.Agent+" "+verdict, notes)
	return entry
}

func changeEntry(event types.Event) types.StoryEntry {
	stat := event.Change
	entry := types.StoryEntry{
		Time: event.Time, Kind: types.StoryChange, Label: "changed", Tone: types.TonePlain, Agent: event.Agent, Change: stat,
		Text: fmt.Sprintf("%s, +%d -%d", types.Count(stat.Count, "file"), stat.Added, stat.Removed),
	}
	if stat.Count == 0 {
		entry.Text = "nothing"
	}
	for _, file := range stat.Files {
		entry.Lines = append(entry.Lines, types.EscapeHidden(describeFile(file)))
	}
	if rest := stat.Count - len(stat.Files); rest > 0 {
		entry.Lines = append(entry.Lines, fmt.Sprintf("and %d more, which `crux task diff` has", rest))
	}
	return entry
}

func describeFile(file types.ChangedFile) string {
	lines := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
	if file.IsBinary {
		lines = "binary"
	}
	text := fmt.Sprintf("%-10s %s", lines, file.Path)
	switch {
	case file.OldPath != "":
		text += " (was " + file.OldPath + ")"
	case file.Status != "modified":
		text += " (" + file.Status + ")"
	}
	return strings.ReplaceAll(text, "\n", `\n`)
}

func gateEntry(run types.GateRun) types.StoryEntry {
	entry := types.StoryEntry{
		Time: run.Started, Kind: types.StoryGate, Label: fmt.Sprint("run ", run.Number), Tone: types.ToneWarn,
		Text: oneLine(run.Name, maxExcerptBytes) + " " + run.Result(), Status: string(run.Outcome), Run: run.Number,
	}
	if run.Ended != nil {
		entry.Seconds = run.Ended.Sub(run.Started).Seconds()
	}
	switch run.Outcome {
	case types.GatePassed:
		entry.Tone = types.ToneOK
	case types.GateFailed:
		entry.Tone = types.ToneBad
	}
	return entry
}

func costEntry(used api.Usage, at time.Time) types.StoryEntry {
	total := used.Total
	entry := types.StoryEntry{
		Time: at, Kind: types.StoryCost, Label: "used", Tone: types.TonePlain, Tokens: total.Sum, Cost: total.Cost,
		Text: fmt.Sprintf("%s (%d in, %d out, %d cached)", describeSpending(total), total.Input, total.Output, total.CacheRead+total.CacheWrite),
	}
	if len(used.Agents) > 1 {
		for _, agent := range used.Agents {
			entry.Lines = append(entry.Lines, agent.Name+": "+describeSpending(agent))
		}
	}
	if total.Cost != nil && len(used.Unpriced) > 0 {
		entry.Lines = append(entry.Lines, oneLine("the cost leaves out what has no price: "+strings.Join(used.Unpriced, ", "), maxLineBytes))
	}
	return entry
}
