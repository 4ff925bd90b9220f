package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// The marks that start an entry of the conversation. A reply's own lines are indented, so a
// reply cannot imitate one.
const (
	markPrompt = "›"
	markReply  = "•"
	markError  = "■"
)

var (
	entryMark = screen.NewPattern(`^([›•◦■✗✔⚠]) `)
	// sideNote matches the entries that say nothing about the turn's state.
	sideNote = screen.NewPattern(`^(?:⚠|• Queued follow-up inputs|• Messages to be submitted)`)
	doneLine = screen.NewPattern(`^  Worked for [<\d]`)
	// foldLine replaces the steps of a turn that used tools. It comes before the reply, which then
	// has no doneLine.
	foldLine = screen.NewPattern(`^[▸▾] Worked for [<\d]`)
	// hookRefusal matches the line above the reason why a hook blocked a prompt.
	hookRefusal = screen.NewPattern(`^• Blocked by hook *$`)
	banner      = screen.NewPattern(`^ +>_ OpenAI Codex`)
)

// entry is one item of the conversation. It has no mark if its start is out of view.
type entry struct {
	mark  string
	lines []types.Line
	// isAfterFold means that the entry follows a foldLine.
	isAfterFold bool
}

// lastEntry returns the newest entry that is not a side note.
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
		above := screen.TrimEnd(lines[:start])
		if len(above) > 0 && strings.HasPrefix(lines[start].Text, markReply) {
			e.isAfterFold = foldLine.MatchLine(above[len(above)-1])
		}
		if groups := entryMark().FindStringSubmatch(lines[start].Text); groups != nil {
			e.mark = groups[1]
		}
		return e
	}
}

// text returns the entry on one line, without its mark.
func (e entry) text() string {
	if e.isHookRefusal() {
		return strings.Replace(strings.TrimPrefix(screen.Join(e.body()), e.mark+" "), " └ ", ": ", 1)
	}
	return strings.TrimPrefix(screen.Join(e.lines), e.mark+" ")
}

// body returns the entry's lines, without those that Codex adds under a turn's last entry.
func (e entry) body() []types.Line {
	if end := slices.IndexFunc(e.lines, afterReply.MatchLine); end >= 0 {
		return e.lines[:end]
	}
	return e.lines
}

// isHookRefusal reports whether the entry says that a hook blocked a prompt. A reply with the
// same text has a mark that is not bold.
func (e entry) isHookRefusal() bool {
	if len(e.lines) < 2 || !hookRefusal.MatchLine(e.lines[0]) || !strings.HasPrefix(e.lines[1].Text, "  └ ") {
		return false
	}
	return screen.StyleAt(e.lines[0], 0).Bold || !screen.HasColor(e.lines)
}

// isDone reports whether the entry ends an answered turn.
func (e entry) isDone() bool {
	return e.isAfterFold || slices.ContainsFunc(e.lines, doneLine.MatchLine) || slices.ContainsFunc(e.lines, foldLine.MatchLine)
}

// isStatus reports whether the entry is the status line of a running turn. In a reply with the
// same text, the timer is not dim.
func (e entry) isStatus(styled bool) bool {
	if len(e.lines) == 0 || e.mark == markPrompt || e.mark == markError || slices.ContainsFunc(e.lines, doneLine.MatchLine) {
		return false
	}
	at := statusLine().FindStringSubmatchIndex(e.lines[0].Text)
	return at != nil && (!styled || screen.StyleAt(e.lines[0], at[3]+1).Dim)
}

// isUnfinished reports whether the conversation stops before the end of a turn. Notices look the
// same, so this counts only when the title is not known.
func (e entry) isUnfinished() bool {
	fresh := slices.ContainsFunc(e.lines, banner.MatchLine)
	notice := e.mark == markReply && len(e.lines) == 1
	return len(e.lines) > 0 && e.mark != markError && !e.isDone() && !fresh && !notice
}

// ending returns how the turn ended, or "" if the entry does not end a turn.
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
