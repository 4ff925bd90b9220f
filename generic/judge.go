package generic

import (
	"regexp"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// Judge tries rate_limit_pattern, unreachable_pattern and error_pattern on one turn's output, in
// that order.
func (p *Plugin) Judge(output string) plugins.Outcome {
	outcome, _ := p.judge(output)
	return outcome
}

func (p *Plugin) judge(output string) (outcome plugins.Outcome, rule string) {
	outcome = plugins.Outcome{Ending: types.EndAnswered, Reply: p.withoutSpinner(output)}
	if text, _, ok := findMatch(p.limit, output); ok {
		outcome.Ending = types.EndLimited
		outcome.Error = text
		return outcome, "rate_limit_pattern"
	}
	if _, message, ok := findMatch(p.unreachable, output); ok {
		outcome.Ending = types.EndUnreachable
		outcome.Error = message
		return outcome, "unreachable_pattern"
	}
	if _, message, ok := findMatch(p.failure, output); ok {
		outcome.Ending = types.EndFailed
		outcome.Error = message
		return outcome, "error_pattern"
	}
	return outcome, ""
}

// findMatch returns the whole lines that hold a pattern's first match. message is the match's
// first group, or the same lines if that is empty.
func findMatch(pattern *regexp.Regexp, output string) (lines, message string, ok bool) {
	if pattern == nil {
		return "", "", false
	}
	match := pattern.FindStringSubmatchIndex(output)
	if match == nil {
		return "", "", false
	}
	start := strings.LastIndexByte(output[:match[0]], '\n') + 1
	end := match[0] + len(strings.TrimRight(output[match[0]:match[1]], " \t\n"))
	rest, _, _ := strings.Cut(output[end:], "\n")
	lines = strings.TrimSpace(output[start:end] + rest)
	if len(match) > 2 && match[3] > match[2] {
		return lines, strings.TrimSpace(output[match[2]:match[3]]), true
	}
	return lines, lines, true
}

// withoutSpinner drops the lines at the start of a reply that match busy_pattern. It keeps later
// ones, and a reply's only line, as those may be real output.
func (p *Plugin) withoutSpinner(output string) string {
	for p.busy != nil {
		first, rest, more := strings.Cut(output, "\n")
		if !more || !p.busy.MatchString(first) {
			break
		}
		output = rest
	}
	return output
}

// finishedTurnOutput returns the last turn's output if content is a pane that ends at the
// prompt. Any other content is taken to be a turn's output already.
func (p *Plugin) finishedTurnOutput(content string) string {
	screen := types.ParseScreen(content)
	obs := p.Read(screen)
	if !obs.Idle || obs.Draft {
		return strings.TrimRight(screen.Text(), "\n")
	}
	return p.lastTurnOf(screen.Lines[:obs.Row])
}

// latestTurnOutput returns what the last turn in a pane has printed so far.
func (p *Plugin) latestTurnOutput(content string) string {
	screen := types.ParseScreen(content)
	if obs := p.Read(screen); obs.Idle {
		return p.lastTurnOf(screen.Lines[:obs.Row])
	}
	return p.lastTurnOf(screen.Lines)
}

func (p *Plugin) lastTurnOf(rows []types.Line) string {
	var lines []line
	for _, shown := range rows {
		lines = append(lines, line{text: shown.Text})
	}
	return strings.Trim(p.lastTurn(lines), "\n")
}

// ParseOutput returns the last reply in a pane.
func (p *Plugin) ParseOutput(paneContent string) (types.AgentOutput, error) {
	return types.AgentOutput{Text: p.withoutSpinner(p.finishedTurnOutput(paneContent))}, nil
}

// DetectError tries error_pattern on the last turn, whether or not the prompt is back.
func (p *Plugin) DetectError(paneContent string) (string, bool) {
	_, message, ok := findMatch(p.failure, p.latestTurnOutput(paneContent))
	return message, ok
}

// DetectRateLimit tries rate_limit_pattern on the last turn, and returns the
// time that its line names, or else the backoff.
func (p *Plugin) DetectRateLimit(paneContent string) (time.Duration, bool) {
	text, _, ok := findMatch(p.limit, p.latestTurnOutput(paneContent))
	if !ok {
		return 0, false
	}
	now := time.Now()
	if reset, named := plugins.ResetTime(text, now); named {
		return max(reset.Sub(now), 0), true
	}
	return p.spec.Backoff, true
}
