package generic

import (
	"path/filepath"
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// Continuation prompts, by which a program asks for the rest of a statement.
var (
	// continuationPrompt matches those that are never a first prompt: the dots of Python, Node,
	// IPython and sqlite3, MySQL's arrow, psql's and zsh's marks, and the PS2 that `crux init` sets.
	continuationPrompt = screen.NewPattern(`^(?: *\.{3,}:?|.{3}\.{3}>| +[-'"` + "`" + `]>|\w+[-('"][>#]|` +
		`(?:\w+ )*(?:more|[db]?quote|heredoc|cmdsubst|pipe|for|while|then|else|function)>) `)
	// ambiguousPrompt matches those that are also some programs' first prompt.
	ambiguousPrompt = screen.NewPattern(`^[>|+] `)

	sqliteContinuation = screen.NewPattern(`^.{3}\.{3}> $`)
)

var shells = []string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}

// readings returns each way to split a line into a prompt and its input. found means that Read
// took the line for the prompt, with that input.
func (p *Plugin) readings(l line, input string, found bool) []types.Reading {
	var readings []types.Reading
	add := func(row int, prompt, input string, matched bool) {
		same := func(other types.Reading) bool {
			return other.Row == row && strings.TrimSpace(other.Prompt) == strings.TrimSpace(prompt)
		}
		readings = append(slices.DeleteFunc(readings, same), newReading(row, prompt, input, matched))
	}
	if prompt := p.unmatchedContinuation(l.text); prompt != "" {
		add(l.row, prompt, l.text[len(prompt):], false)
	}
	if !found {
		return readings
	}
	prompt := strings.TrimSuffix(l.text, input)
	// An earlier prompt may start the line, or the full rows above it.
	whole := l.above + l.text
	row := l.row - l.rowsAbove
	for end := 1; end < min(len(l.above)+len(prompt), maxPromptBytes); end++ {
		if whole[end-1] == ' ' && p.isEmptyPrompt(whole[:end]) {
			add(row, whole[:end], whole[end:], true)
		}
	}
	add(l.row, prompt, input, true)
	return readings
}

// unmatchedContinuation returns the start of a line, if that looks like the program's
// prompt for more of a statement, whatever ready_pattern says.
func (p *Plugin) unmatchedContinuation(text string) string {
	if strings.HasPrefix(text, "> ") && slices.Contains(shells, filepath.Base(p.spec.Binary)) {
		return "> "
	}
	return continuationPrompt().FindString(text)
}

func newReading(row int, prompt, input string, matched bool) types.Reading {
	reading := types.Reading{Row: row, Prompt: prompt, Input: input, Matched: matched}
	spaced := strings.TrimRight(prompt, " ") + " "
	switch spaced {
	case continuationPrompt().FindString(spaced):
		reading.Continues = types.Yes
	case ambiguousPrompt().FindString(spaced):
		reading.Continues = types.Maybe
	default:
		return reading
	}
	reading.DropKeys = [][]string{{"C-c"}}
	if sqliteContinuation().MatchString(spaced) {
		// sqlite3 keeps its statement at Ctrl-C, and runs it at a semicolon. So crux ends it with a
		// syntax error. Each of these does so in one context: a plain statement, a trigger, a quote or a
		// comment.
		reading.DropKeys = nil
		for _, ending := range []string{"!;", "end;", "'!;", `"!;`, "`!;", "]!;", "*/!;", "end;"} {
			reading.DropKeys = append(reading.DropKeys, append(strings.Split(ending, ""), "Enter"))
		}
	}
	return reading
}
