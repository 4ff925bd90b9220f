package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// The marks that open an entry of the conversation. A reply's own lines are
// indented, so it cannot forge one.
const (
	markPrompt = "›"
	markReply  = "•"
	markError  = "■"
)

var (
	entryMark = kit.Pattern(`^([›•◦■✗✔⚠]) `)
	// aside matches the entries that say nothing of how the turn stands.
	aside    = kit.Pattern(`^(?:⚠|• Queued follow-up inputs|• Messages to be submitted)`)
	doneLine = kit.Pattern(`^  Worked for [<\d]`)
	banner   = kit.Pattern(`^ +>_ OpenAI Codex`)

	limitWords = kit.Pattern(`(?i)^(?:you.ve hit your|quota exceeded|usage limit|rate limit|your workspace is out of credits|you hit your spend cap)|` +
		`status:? 429\b|: rate limit (?:reached|exceeded)`)
	outageWords = kit.Pattern(`(?i)^(?:we.re currently experiencing high demand|stream disconnected|connection failed|request timed out|` +
		`error while reading the server response|selected model is at capacity)|status:? 5\d\d\b`)
)

// entry is one item of the conversation. It has no mark if its start is out of view.
type entry struct {
	mark  string
	lines []types.Line
}

// lastEntry returns the newest entry that is no aside.
func lastEntry(lines []types.Line) entry {
	for {
		lines = trimEnd(lines)
		start := kit.LastIndex(lines, func(line types.Line) bool {
			return entryMark().MatchString(line.Text) || statusLine().MatchString(line.Text)
		})
		if start < 0 {
			return entry{lines: lines}
		}
		if aside().MatchString(lines[start].Text) {
			lines = lines[:start]
			continue
		}
		e := entry{lines: lines[start:]}
		if groups := entryMark().FindStringSubmatch(lines[start].Text); groups != nil {
			e.mark = groups[1]
		}
		return e
	}
}

// text is the entry on one line, without its mark.
func (e entry) text() string { return strings.TrimPrefix(kit.Flow(e.lines), e.mark+" ") }

// done reports the line that Codex puts under an answered turn.
func (e entry) done() bool {
	return slices.ContainsFunc(e.lines, func(line types.Line) bool { return doneLine().MatchString(line.Text) })
}

// isStatus tells the status line from a reply in the same words, whose clock is not dim.
func (e entry) isStatus(styled bool) bool {
	if len(e.lines) == 0 || e.mark == markPrompt || e.mark == markError || e.done() {
		return false
	}
	at := statusLine().FindStringSubmatchIndex(e.lines[0].Text)
	return at != nil && (!styled || kit.StyleAt(e.lines[0], at[3]+1).Dim)
}

// unfinished reports a conversation that stops short of a turn's end. Notices
// look the same, so it only stands in for a title that is not known.
func (e entry) unfinished() bool {
	fresh := slices.ContainsFunc(e.lines, func(line types.Line) bool { return banner().MatchString(line.Text) })
	notice := e.mark == markReply && len(e.lines) == 1
	return len(e.lines) > 0 && e.mark != markError && !e.done() && !fresh && !notice
}

// ending says how the turn ended, if the entry is its end.
func (e entry) ending() types.Ending {
	switch {
	case e.mark == markError && strings.HasPrefix(e.text(), "Conversation interrupted"):
		return types.EndInterrupted
	case e.done():
		return types.EndAnswered
	case e.mark == markError:
		return failure(e.text())
	}
	return ""
}

// failure sorts an error by Codex's wording, which the screen and the transcript share.
func failure(text string) types.Ending {
	switch {
	case limitWords().MatchString(text):
		return types.EndLimited
	case outageWords().MatchString(text):
		return types.EndUnreachable
	}
	return types.EndFailed
}
