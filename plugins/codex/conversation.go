package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// The marks that open an entry of the conversation. A reply's own lines are
// indented, so it cannot forge one.
const (
	markPrompt = "›"
	markReply  = "•"
	markError  = "■"
)

var (
	entryMark = screen.NewPattern(`^([›•◦■✗✔⚠]) `)
	// sideNote matches the entries that say nothing of how the turn stands.
	sideNote = screen.NewPattern(`^(?:⚠|• Queued follow-up inputs|• Messages to be submitted)`)
	doneLine = screen.NewPattern(`^  Worked for [<\d]`)
	// foldLine stands for the steps of a turn that used tools. It comes before the reply, and no done line after.
	foldLine = screen.NewPattern(`^[▸▾] Worked for [<\d]`)
	// hookRefusal heads the reason of a hook that has blocked a prompt.
	hookRefusal = screen.NewPattern(`^• Blocked by hook *$`)
	banner      = screen.NewPattern(`^ +>_ OpenAI Codex`)

	limitText = screen.NewPattern(`^(?:you.ve hit your|quota exceeded|usage limit|rate limit|your workspace is out of credits|you hit your spend cap)|` +
		`status:? 429\b|: rate limit (?:reached|exceeded)`)
	networkText = screen.NewPattern(`^(?:we.re currently experiencing high demand|stream disconnected|connection failed|request timed out|` +
		`error while reading the server response|selected model is at capacity)|status:? 5\d\d\b`)
)

// entry is one item of the conversation. It has no mark if its start is out of view.
type entry struct {
	mark  string
	lines []types.Line
	// isAfterFold says that the entry follows a foldLine.
	isAfterFold bool
}

// lastEntry returns the newest entry that is no aside.
func lastEntry(lines []types.Line) entry {
	for {
		lines = screen.TrimEnd(lines)
		start := screen.LastIndex(lines, func(line types.Line) bool {
			return entryMark.Match(line.Text) || statusLine.Match(line.Text)
		})
		if start < 0 {
			return entry{lines: lines}
		}
		if sideNote.Match(lines[start].Text) {
			lines = lines[:start]
			continue
		}
		e := entry{lines: lines[start:]}
		if above := screen.TrimEnd(lines[:start]); len(above) > 0 && strings.HasPrefix(lines[start].Text, markReply) {
			e.isAfterFold = foldLine.MatchLine(above[len(above)-1])
		}
		if groups := entryMark().FindStringSubmatch(lines[start].Text); groups != nil {
			e.mark = groups[1]
		}
		return e
	}
}

// text is the entry on one line, without its mark.
func (e entry) text() string {
	if e.isHookRefusal() {
		return strings.Replace(strings.TrimPrefix(screen.Join(e.body()), e.mark+" "), " └ ", ": ", 1)
	}
	return strings.TrimPrefix(screen.Join(e.lines), e.mark+" ")
}

// body leaves out what Codex adds under a turn's last entry.
func (e entry) body() []types.Line {
	if end := slices.IndexFunc(e.lines, afterReply.MatchLine); end >= 0 {
		return e.lines[:end]
	}
	return e.lines
}

// isHookRefusal tells a hook's refusal from a reply in the same words, whose mark is not bold.
func (e entry) isHookRefusal() bool {
	if len(e.lines) < 2 || !hookRefusal.MatchLine(e.lines[0]) || !strings.HasPrefix(e.lines[1].Text, "  └ ") {
		return false
	}
	return screen.StyleAt(e.lines[0], 0).Bold || !screen.HasColor(e.lines)
}

// isDone reports the line that Codex puts under an answered turn.
func (e entry) isDone() bool {
	return e.isAfterFold || slices.ContainsFunc(e.lines, doneLine.MatchLine) || slices.ContainsFunc(e.lines, foldLine.MatchLine)
}

// isStatus tells the status line from a reply in the same words, whose clock is not dim.
func (e entry) isStatus(styled bool) bool {
	if len(e.lines) == 0 || e.mark == markPrompt || e.mark == markError || slices.ContainsFunc(e.lines, doneLine.MatchLine) {
		return false
	}
	at := statusLine().FindStringSubmatchIndex(e.lines[0].Text)
	return at != nil && (!styled || screen.StyleAt(e.lines[0], at[3]+1).Dim)
}

// isUnfinished reports a conversation that stops short of a turn's end. Notices
// look the same, so it only stands in for a title that is not known.
func (e entry) isUnfinished() bool {
	fresh := slices.ContainsFunc(e.lines, banner.MatchLine)
	notice := e.mark == markReply && len(e.lines) == 1
	return len(e.lines) > 0 && e.mark != markError && !e.isDone() && !fresh && !notice
}

// ending says how the turn ended, if the entry is its end.
func (e entry) ending() types.Ending {
	switch {
	case e.mark == markError && screen.HasPrefix(e.text(), "Conversation interrupted"):
		return types.EndInterrupted
	case e.isHookRefusal():
		return types.EndFailed
	case e.isDone():
		return types.EndAnswered
	case e.mark == markError:
		return classifyError(e.text())
	}
	return ""
}

// classifyError sorts an error by Codex's wording, which the screen and the transcript share.
func classifyError(text string) types.Ending {
	switch {
	case limitText.Match(text):
		return types.EndLimited
	case networkText.Match(text):
		return types.EndUnreachable
	}
	return types.EndFailed
}
