package try

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"crux/generic"
	"crux/internal/runner"
	"crux/pkg/types"
)

// failure is a sentence for the user that also matches a sentinel.
type failure struct {
	text string
	kind error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.kind }

// verdict says what is wrong with a turn that has ended, and what a team would do.
func verdict(report runner.Report) error {
	switch report.Result {
	case runner.Answered:
		return nil
	case runner.Limited:
		wait := report.Backoff
		if left := time.Until(report.Until); left > 0 {
			wait = left.Round(time.Second)
		}
		return fmt.Errorf("the turn ended in a rate limit: %s; a team would try again in %s", report.Error, wait)
	case runner.Unreachable:
		return fmt.Errorf("the turn ended in a network error: %s; a team would try again shortly", report.Error)
	case runner.Unconfirmed:
		return fmt.Errorf("the message may not have arrived: %s", report.Error)
	case runner.Interrupted:
		return errors.New("the turn ended as if a person had interrupted it")
	}
	return fmt.Errorf("the turn failed: %s", report.Error)
}

func (t *trial) blocked() error {
	fix := fmt.Sprintf("Run %s in %s once and answer it there.", t.result.Program, t.Agent.Workdir)
	if !t.sent.IsZero() {
		fix = "In a team, the turn would wait until you answer it in `crux attach`."
	}
	return failure{fmt.Sprintf("%s waits at a dialog, which crux never answers for you: %s\n%s", t.result.Plugin, t.status.Detail, fix), ErrBlocked}
}

// timedOut says what stood in the way when a wait ran out.
func (t *trial) timedOut(waited time.Duration) error {
	what := "no prompt"
	if !t.sent.IsZero() {
		what = "the prompt was not back"
	}
	return failure{fmt.Sprintf("%s after %s: %s\nIf the program only needs more time, give a longer --timeout.", what, waited, t.obstacle()), context.DeadlineExceeded}
}

func (t *trial) obstacle() string {
	seen, lines := t.last.Seen, t.lines()
	regex, isRegex := t.Plugin.AgentPlugin.(*generic.Plugin)
	switch {
	case seen.State == "":
		return strings.TrimSpace("tmux opened no pane; look for a command that fails or hangs in your tmux.conf. " + t.status.Detail)
	case len(lines) == 0:
		return "the screen is blank. The program may need an argument, such as -i, to show a prompt."
	case seen.State != types.StateUnknown && !seen.Idle && len(seen.Evidence) > 0:
		return fmt.Sprintf("the screen still reads as %s, by %s on %s", seen.State, seen.Rule, Quote(seen.Evidence[0]))
	case seen.Idle && !seen.Draft:
		return "the prompt shows, but " + t.status.Obstacle
	case isRegex:
		return t.unmatched(regex)
	}
	return fmt.Sprintf("no rule of the adapter finds an empty prompt; the last line is %s", Quote(lines[len(lines)-1].Text))
}

// unmatched quotes the line that should have been the prompt, and suggests keys for it.
func (t *trial) unmatched(regex *generic.Plugin) string {
	guess, _ := regex.Suggest(t.last.Screen) // the screen is not blank
	text := "ready_pattern does not match the line " + Quote(guess.Line)
	switch {
	case t.last.Seen.Draft:
		text = fmt.Sprintf("ready_pattern matches only the start of the line %s, so %s counts as unsent text", Quote(guess.Line), Quote(t.last.Seen.Input))
	case guess.ReadyLines > 1:
		text = fmt.Sprintf("the cursor is on the line %s, but ready_pattern matches nothing in the last ready_lines lines", Quote(guess.Line))
	}
	if !guess.AtCursor && !t.sent.IsZero() {
		return text + ". The cursor has left that line, so the program may still be working."
	}
	pattern := guess.ReadyPattern
	if !t.sent.IsZero() {
		pattern = guess.Current + "|" + pattern // it did match the first prompt
	}
	t.result.Suggestion = []string{"ready_pattern: '" + strings.ReplaceAll(pattern, "'", "''") + "'"}
	if guess.ReadyLines > 1 {
		t.result.Suggestion = append(t.result.Suggestion, fmt.Sprint("ready_lines: ", guess.ReadyLines))
	}
	text += "\nIf that is the prompt, give the plugin:\n    " + strings.Join(t.result.Suggestion, "\n    ")
	if !t.sent.IsZero() {
		text += "\nIf it is a question for a person, match it with blocked_pattern instead."
	}
	return text
}
