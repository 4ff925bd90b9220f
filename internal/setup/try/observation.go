package try

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crux/generic"
	"crux/pkg/types"
)

// The stages at which an observation is recorded.
const (
	StagePrompt  = "prompt"
	StageWorking = "working"
	StageEnd     = "end"
)

// Observation is one screen, and the state that the plugin read from it.
type Observation struct {
	Stage string      `json:"stage"`
	State types.State `json:"state"`
	// Rule is the pattern, or the adapter's rule, that decided the state.
	Rule string `json:"rule"`
	// Lines leaves out empty lines. At StageWorking it has only the lines that match Rule.
	Lines []Line `json:"lines"`
}

// Line is one line of a screen.
type Line struct {
	Text string `json:"text"`
	// Matches holds the patterns that match the line, or the rule that cites it as evidence.
	Matches []string `json:"matches"`
	// Typed is true for a prompt that is followed by text.
	Typed bool `json:"typed"`
}

// Quote puts text in quotes to show where it ends, and escapes characters that could pass
// for a space. Backslashes stay as they are, since people copy patterns from the result.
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

// record adds the latest screen to the result, and shows it.
func (s *session) record(stage string) error {
	observation := Observation{Stage: stage, State: s.last.Seen.State, Rule: s.last.Seen.Rule, Lines: s.screenLines()}
	if observation.State == "" {
		return nil // there has been no screen
	}
	if stage == StageWorking {
		isUnmatched := func(line Line) bool { return !slices.Contains(line.Matches, observation.Rule) }
		observation.Lines = slices.DeleteFunc(observation.Lines, isUnmatched)
	}
	s.result.Observations = append(s.result.Observations, observation)
	return s.Show(observation)
}

// recordWork records the first screen for each rule that shows the agent working, since
// that screen is gone when the turn ends.
func (s *session) recordWork() error {
	seen := s.last.Seen
	isWorking := seen.State == types.StateBusy || seen.State == types.StateRateLimited && !seen.Idle
	isRecorded := slices.ContainsFunc(s.result.Observations, func(earlier Observation) bool { return earlier.Rule == seen.Rule })
	if !isWorking || !s.isDelivering || isRecorded {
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
		text := strings.TrimRight(shown.Text, " ")
		if text != "" {
			lines = append(lines, Line{Text: text, Matches: []string{}})
		}
	}
	// Search from the bottom up, as the rules do. Evidence that is on no line, such as the
	// pane's title, gets a line of its own.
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
