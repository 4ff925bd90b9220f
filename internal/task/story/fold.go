package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crux/pkg/types"
)

const (
	// keptAtEachEnd is how much stays of each end of a long run of tool calls, or of a long text.
	keptAtEachEnd = 10
	// keptTroubles is how many failed calls stay in the middle of a run, and how many denials.
	keptTroubles = 10
	// maxNamedTools is how many tools the summary of a gap names.
	maxNamedTools = 5
)

// Fold shortens the long runs of tool calls in a story, and the long texts. It says what it leaves out.
func Fold(entries []types.StoryEntry) (folded []types.StoryEntry) {
	isOther := func(entry types.StoryEntry) bool {
		return entry.Kind != types.StoryTool && entry.Kind != types.StoryApproval
	}
	for len(entries) > 0 {
		end := slices.IndexFunc(entries, isOther)
		if end < 0 {
			return append(folded, foldCalls(entries)...)
		}
		folded = append(folded, foldCalls(entries[:end])...)
		folded = append(folded, foldLines(entries[end]))
		entries = entries[end+1:]
	}
	return folded
}

func foldLines(entry types.StoryEntry) types.StoryEntry {
	lines := entry.Lines
	hidden := len(lines) - 2*keptAtEachEnd
	if hidden > 1 {
		entry.Lines = slices.Concat(lines[:keptAtEachEnd], []string{"… " + types.Count(hidden, "more line")}, lines[len(lines)-keptAtEachEnd:])
		entry.IsFolded = true
	}
	return entry
}

func foldCalls(run []types.StoryEntry) (folded []types.StoryEntry) {
	troubles := map[types.Tone]int{}
	gapStart := 0
	for i, entry := range run {
		isKept := i < keptAtEachEnd || i >= len(run)-keptAtEachEnd
		if !isKept && (entry.Tone == types.ToneWarn || entry.Tone == types.ToneBad) {
			troubles[entry.Tone]++
			isKept = troubles[entry.Tone] <= keptTroubles
		}
		if isKept {
			folded = append(folded, summarize(run[gapStart:i])...)
			folded = append(folded, entry)
			gapStart = i + 1
		}
	}
	return folded
}

// summarize returns one entry in place of several calls and answers.
func summarize(gap []types.StoryEntry) []types.StoryEntry {
	if len(gap) < 2 {
		return gap
	}
	uses := map[string]int{}
	statuses := map[string]int{}
	calls := 0
	for _, entry := range gap {
		statuses[entry.Status]++
		if entry.Kind == types.StoryTool {
			calls++
		}
		if entry.Tool != "" {
			uses[entry.Tool]++
		}
	}
	tools := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b)) })
	var named []string
	for _, tool := range tools[:min(len(tools), maxNamedTools)] {
		named = append(named, fmt.Sprint(uses[tool], " ", oneLine(tool, maxExcerptBytes)))
	}
	text := strings.TrimSuffix(types.Count(calls, "more call")+": "+strings.Join(named, ", "), ": ")
	for _, status := range []string{"failed", "approved", "denied"} {
		if statuses[status] > 0 {
			text += fmt.Sprintf("; %d %s", statuses[status], status)
		}
	}
	return []types.StoryEntry{{Time: gap[0].Time, Kind: types.StoryGap, Label: "…", Tone: types.ToneMuted, Text: text, IsFolded: true}}
}
