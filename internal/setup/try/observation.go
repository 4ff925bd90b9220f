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
func (s *session) record(stage string) error {
	look := Look{Stage: stage, State: s.last.Seen.State, Rule: s.last.Seen.Rule, Lines: s.screenLines()}
	if look.State == "" {
		return nil // there has been no screen
	}
	if stage == StageWorking {
		look.Lines = slices.DeleteFunc(look.Lines, func(line Line) bool { return !slices.Contains(line.Matches, look.Rule) })
	}
	s.result.Looks = append(s.result.Looks, look)
	return s.Show(look)
}

// recordWork shows each sign of work once, since it is gone by the turn's end.
func (s *session) recordWork() error {
	seen := s.last.Seen
	working := seen.State == types.StateBusy || seen.State == types.StateRateLimited && !seen.Idle
	if !working || !s.isDelivering || slices.ContainsFunc(s.result.Looks, func(look Look) bool { return look.Rule == seen.Rule }) {
		return nil
	}
	return s.record(StageWorking)
}

func (s *session) screenLines() []Line {
	lines := []Line{}
	if regex, ok := s.Plugin.AgentPlugin.(*generic.Plugin); ok {
		for _, match := range regex.Matches(s.last.Screen) {
			lines = append(lines, Line{Text: match.Text, Matches: append([]string{}, match.Patterns...), Typed: match.Typed})
		}
		return lines
	}
	for _, shown := range s.last.Screen.Lines {
		if text := strings.TrimRight(shown.Text, " "); text != "" {
			lines = append(lines, Line{Text: text, Matches: []string{}})
		}
	}
	// Rules read from the bottom up, and their evidence may be the pane's title.
	for _, evidence := range s.last.Seen.Evidence {
		at := len(lines) - 1
		for at >= 0 && strings.TrimSpace(lines[at].Text) != strings.TrimSpace(evidence) {
			at--
		}
		if at < 0 {
			at = len(lines)
			lines = append(lines, Line{Text: evidence})
		}
		lines[at].Matches = []string{s.last.Seen.Rule}
	}
	return lines
}
