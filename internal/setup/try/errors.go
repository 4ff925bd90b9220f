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

// userError is a sentence for the user that also matches a sentinel error.
type userError struct {
	text     string
	sentinel error
}

func (f userError) Error() string { return f.text }
func (f userError) Unwrap() error { return f.sentinel }

// turnError says what went wrong in a turn that has ended, and what a team would do about it.
func turnError(report runner.Report) error {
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

func (s *session) blockedError() error {
	fix := fmt.Sprintf("Run %s in %s once and answer it there.", s.result.Program, s.Agent.Workdir)
	if !s.sentAt.IsZero() {
		fix = "In a team, the turn would wait until you answer it in `crux attach`."
	}
	text := fmt.Sprintf("%s waits at a dialog, which crux never answers for you: %s\n%s", s.result.Plugin, s.status.Detail, fix)
	return userError{text, ErrBlocked}
}

// timeoutError says why the prompt was not found in time.
func (s *session) timeoutError(waited time.Duration) error {
	what := "no prompt"
	if !s.sentAt.IsZero() {
		what = "the prompt was not back"
	}
	text := fmt.Sprintf("%s after %s: %s\nIf the program only needs more time, give a longer --timeout.",
		what, waited, s.explainTimeout())
	return userError{text, context.DeadlineExceeded}
}

func (s *session) explainTimeout() string {
	seen := s.last.Seen
	lines := s.screenLines()
	regex, isRegex := s.Plugin.AgentPlugin.(*generic.Plugin)
	switch {
	case seen.State == "":
		return strings.TrimSpace("tmux opened no pane; look for a command that fails or hangs in your tmux.conf. " + s.status.Detail)
	case len(lines) == 0:
		return "the screen is blank. The program may need an argument, such as -i, to show a prompt."
	case seen.State != types.StateUnknown && !seen.Idle && len(seen.Evidence) > 0:
		return fmt.Sprintf("the screen still reads as %s, by %s on %s", seen.State, seen.Rule, Quote(seen.Evidence[0]))
	case seen.Idle && !seen.Draft:
		return "the prompt shows, but " + s.status.Obstacle
	case isRegex:
		return s.explainUnmatchedPrompt(regex)
	}
	return fmt.Sprintf("no rule of the adapter finds an empty prompt; the last line is %s", Quote(lines[len(lines)-1].Text))
}

// explainUnmatchedPrompt quotes the line that should have been the prompt. It also suggests
// keys for the plugin, in its text and in the result's Suggestion.
func (s *session) explainUnmatchedPrompt(regex *generic.Plugin) string {
	guess, _ := regex.Suggest(s.last.Screen) // the screen is not blank
	text := "ready_pattern does not match the line " + Quote(guess.Line)
	switch {
	case s.last.Seen.Draft:
		text = fmt.Sprintf("ready_pattern matches only the start of the line %s, so %s counts as unsent text",
			Quote(guess.Line), Quote(s.last.Seen.Input))
	case guess.ReadyLines > 1:
		text = fmt.Sprintf("the cursor is on the line %s, but ready_pattern matches nothing in the last ready_lines lines",
			Quote(guess.Line))
	}
	if !guess.AtCursor && !s.sentAt.IsZero() {
		return text + ". The cursor has left that line, so the program may still be working."
	}
	pattern := guess.ReadyPattern
	if !s.sentAt.IsZero() {
		pattern = guess.Current + "|" + pattern // it did match the first prompt
	}
	s.result.Suggestion = []string{"ready_pattern: '" + strings.ReplaceAll(pattern, "'", "''") + "'"}
	if guess.ReadyLines > 1 {
		s.result.Suggestion = append(s.result.Suggestion, fmt.Sprint("ready_lines: ", guess.ReadyLines))
	}
	text += "\nIf that is the prompt, give the plugin:\n    " + strings.Join(s.result.Suggestion, "\n    ")
	if !s.sentAt.IsZero() {
		text += "\nIf it is a question for a person, match it with blocked_pattern instead."
	}
	return text
}
