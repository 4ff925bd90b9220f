package try

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crux/generic"
	"crux/pkg/types"
)

// The moments at which a look is recorded.
const (
	StagePrompt  = "prompt"
	StageWorking = "working"
	StageEnd     = "end"
)

// Look is one screen, and what the plugin read there.
type Look struct {
	Stage string      `json:"stage"`
	State types.State `json:"state"`
	// Rule is the pattern, or the adapter's rule, that decided the state.
	Rule string `json:"rule"`
	// Lines leaves out empty ones and, while the agent works, those that do not match.
	Lines []Line `json:"lines"`
}

// Line is one line of a screen.
type Line struct {
	Text string `json:"text"`
	// Matches holds the patterns that match it, or the rule whose evidence it is.
	Matches []string `json:"matches"`
	// Typed says that it is a prompt followed by text.
	Typed bool `json:"typed"`
}

// Quote shows where a line ends, and spells out what would pass for a space.
// Backslashes stay as they are, since people copy patterns from it.
func Quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, `\x{%x}`, r)
		}
	}
	return `"` + quoted.String() + `"`
}

// record shows the latest look.
func (t *trial) record(stage string) error {
	look := Look{Stage: stage, State: t.last.Seen.State, Rule: t.last.Seen.Rule, Lines: t.lines()}
	if look.State == "" {
		return nil // there has been no screen
	}
	if stage == StageWorking {
		look.Lines = slices.DeleteFunc(look.Lines, func(line Line) bool { return !slices.Contains(line.Matches, look.Rule) })
	}
	t.result.Looks = append(t.result.Looks, look)
	return t.Show(look)
}

// recordWork shows each sign of work once, since it is gone by the turn's end.
func (t *trial) recordWork() error {
	seen := t.last.Seen
	working := seen.State == types.StateBusy || seen.State == types.StateRateLimited && !seen.Idle
	if !working || !t.pending || slices.ContainsFunc(t.result.Looks, func(look Look) bool { return look.Rule == seen.Rule }) {
		return nil
	}
	return t.record(StageWorking)
}

func (t *trial) lines() []Line {
	lines := []Line{}
	if regex, ok := t.Plugin.AgentPlugin.(*generic.Plugin); ok {
		for _, match := range regex.Matches(t.last.Screen) {
			lines = append(lines, Line{Text: match.Text, Matches: append([]string{}, match.Patterns...), Typed: match.Typed})
		}
		return lines
	}
	for _, shown := range t.last.Screen.Lines {
		if text := strings.TrimRight(shown.Text, " "); text != "" {
			lines = append(lines, Line{Text: text, Matches: []string{}})
		}
	}
	// Rules read from the bottom up, and their evidence may be the pane's title.
	for _, evidence := range t.last.Seen.Evidence {
		at := len(lines) - 1
		for at >= 0 && strings.TrimSpace(lines[at].Text) != strings.TrimSpace(evidence) {
			at--
		}
		if at < 0 {
			at = len(lines)
			lines = append(lines, Line{Text: evidence})
		}
		lines[at].Matches = []string{t.last.Seen.Rule}
	}
	return lines
}
