package dash

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"crux/internal/ui/format"
	"crux/pkg/types"
)

// note is the result of the last key. An error stays until the next key, and other text for five seconds.
type note struct {
	text    string
	isError bool
	at      time.Time
}

func (n note) isRecentInfo() bool { return !n.isError && time.Since(n.at) < 5*time.Second }

func (m *model) inform(format string, args ...any) {
	m.note = note{text: fmt.Sprintf(format, args...), at: time.Now()}
}

func (m *model) warn(format string, args ...any) {
	m.note = note{text: fmt.Sprintf(format, args...), isError: true}
}

func (m *model) View() tea.View {
	top := append([]string{m.header()}, m.banners()...)
	bottom := m.noteLines()
	if m.dialog != nil {
		bottom = append(bottom, m.dialog.draw(m.width, m.height-len(top)-len(bottom))...)
	} else {
		bottom = append(bottom, m.footer())
	}
	room := m.height - len(top) - len(bottom)
	var middle []string
	if m.dialog == nil || room >= 5 { // a view of fewer rows would only distract from the dialog
		middle = m.current.draw(m.width, room)
	}
	lines := tail(slices.Concat(top, fill(middle, room), bottom), m.height)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "")
	}
	return tea.View{Content: strings.Join(lines, "\n"), AltScreen: true}
}

func (m *model) header() string {
	left := " " + paint(bold, ansi.Truncate(oneLine(m.team.Project), max(m.width/8, 8), "…")) + " "
	for i, v := range m.views {
		if v == m.current {
			left += " " + paint(highlight, fmt.Sprintf(" %d %s ", i+1, v.title()))
		} else {
			left += fmt.Sprintf("  %s %s ", paint(dim, fmt.Sprint(i+1)), v.title())
		}
	}
	facts := m.summary()
	for len(facts) > 1 && ansi.StringWidth(left+strings.Join(facts, " · ")) > m.width-3 {
		facts = facts[:len(facts)-1]
	}
	return justify(left, " "+strings.Join(facts, paint(dim, " · "))+" ", m.width)
}

// summary returns the header's facts about the team, the most urgent first.
func (m *model) summary() (facts []string) {
	if m.offlineErr != nil {
		return []string{paint(alarm+";"+reverse, " offline ")}
	}
	needingPerson := len(m.tasksView.columns[columnNeedsYou])
	busy := 0
	var tokens int64
	for _, agent := range m.team.Agents {
		tokens += m.tokens[agent.Name]
		if agent.NeedsPerson {
			needingPerson++
		}
		if agent.State == types.StateBusy {
			busy++
		}
	}
	if needingPerson == 1 {
		facts = append(facts, paint(alarm, "1 needs you"))
	} else if needingPerson > 1 {
		facts = append(facts, paint(alarm, fmt.Sprint(needingPerson, " need you")))
	}
	if away := len(m.team.Nodes) - countOnline(m.team.Nodes); away > 0 {
		facts = append(facts, paint(amber, types.Count(away, "node")+" away"))
	}
	facts = append(facts, fmt.Sprintf("%d of %d busy", busy, len(m.team.Agents)))
	if tokens > 0 {
		facts = append(facts, format.Amount(tokens)+" tokens")
	}
	return facts
}

// banners say what is wrong with the team as a whole.
func (m *model) banners() (lines []string) {
	add := func(style, text string) { lines = append(lines, fit(" "+paint(style, oneLine(text)), m.width)) }
	if m.offlineErr != nil {
		add(alarm, "Last known state: "+m.offlineErr.Error())
		return lines
	}
	for _, problem := range m.team.Problems[:min(len(m.team.Problems), 2)] {
		add(alarm, "Problem: "+problem)
	}
	if len(m.team.Pending) > 0 {
		add(amber, "Team file changed, run `crux reload` to apply: "+strings.Join(m.team.Pending, "; "))
	}
	return lines
}

// noteLines returns at least one line, so that the view does not move as notes come and go.
func (m *model) noteLines() []string {
	lines := []string{""}
	switch {
	case m.note.isError:
		lines = paragraph(alarm, m.note.text, m.width-2)
	case m.note.isRecentInfo():
		lines[0] = paint(green, oneLine(m.note.text))
	case len(m.team.Notices) > 0:
		if last := m.team.Notices[len(m.team.Notices)-1]; time.Since(last.Time) < 10*time.Minute {
			lines[0] = paint(dim, shortTime(last.Time)+" "+oneLine(last.Agent+" "+last.Detail))
		}
	}
	for i, line := range lines {
		lines[i] = fit(" "+line, m.width)
	}
	return lines[:min(len(lines), 3)]
}

// footer shows the keys that apply now, as many as fit.
func (m *model) footer() string {
	line := ""
	always := hints("?", "keys", "q", m.quitLabel()) + " "
	for _, b := range m.bindings() {
		key, _, _ := strings.Cut(b.keys, " ")
		longer := line + hints(strings.Replace(key, "right", "→", 1), b.hint)
		if b.hint != "" && ansi.StringWidth(longer+always) <= m.width {
			line = longer
		}
	}
	return justify(line, always, m.width)
}

// hints draws pairs of a key and what it does.
func hints(pairs ...string) (line string) {
	for pair := range slices.Chunk(pairs, 2) {
		line += " " + paint(accent+";"+bold, pair[0]) + " " + pair[1] + " "
	}
	return line
}
