package dash

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// binding is what some keys do. The help and the footer are made from these.
type binding struct {
	// keys holds Bubble Tea's names for them, with spaces between.
	keys string
	// help is its line under `?`, and hint its word in the footer. Either may be empty.
	help, hint string
	do         func()
}

func (m *model) press(key tea.KeyPressMsg) {
	if m.dialog != nil {
		m.dialog.press(key)
		return
	}
	if m.mayBeMisaimed(key.String()) {
		m.warn("Not done: what %s acts on has only just changed. Look, and press again.", key)
		return
	}
	for _, b := range m.bindings() {
		if slices.Contains(strings.Fields(b.keys), key.String()) {
			b.do()
			return
		}
	}
}

func (m *model) bindings() []binding {
	return slices.Concat(m.current.keys(), m.agentKeys(), m.generalKeys())
}

func (m *model) agentKeys() []binding {
	agent, there := m.agent(m.current.subject())
	answers := m.request().Answers
	return []binding{
		{"a", "approve its request", when(slices.Contains(answers, "approve"), "approve"), m.approve},
		{"d", "deny its request", when(slices.Contains(answers, "deny"), "deny"), m.deny},
		{"s", "send it a message", when(there, "send"), m.compose},
		{"enter o", "jump into its pane", when(there && agent.Node == "" && m.current != m.threads && m.current != m.tasks, "jump"), m.onAgent(m.jump)},
		{"i", "interrupt its turn", when(agent.Message != "", "interrupt"), m.onAgent(m.interrupt)},
		{"p", "pause its queue, or resume", when(there && !agent.Paused, "pause"), m.onAgent(m.togglePause)},
		{"u", "resume: lift every hold", when(agent.Held, "resume"), m.onAgent(m.resume)},
		{"R", "restart it, after asking", when(there, "restart"), m.onAgent(m.restart)},
		{"t", "show its threads", "", m.onAgent(m.threads.showAgent)},
	}
}

func (m *model) generalKeys() []binding {
	turn := func(by int) func() {
		return func() { m.current = m.views[(slices.Index(m.views, m.current)+by+len(m.views))%len(m.views)] }
	}
	keys := []binding{
		{"/", "search the messages", "search", m.threads.search},
		{"tab", fmt.Sprintf("next view; or 1 to %d", len(m.views)), "", turn(1)},
		{"shift+tab", "", "", turn(-1)},
		{"?", "these keys", "", func() { m.dialog = &help{m: m} }},
		{"q ctrl+c", m.leaveWord() + "; the team goes on", "", m.leave},
	}
	for i, v := range m.views {
		keys = append(keys, binding{keys: fmt.Sprint(i + 1), do: func() { m.current = v }})
	}
	return keys
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// help lists the keys of the current view.
type help struct {
	m    *model
	text scroll
}

func (h *help) paste(string) {}

func (h *help) press(key tea.KeyPressMsg) {
	if h.text.below() > 0 && slices.Contains([]string{"space", "pgdown", "down", "j"}, key.String()) {
		h.text.page(1)
	} else {
		h.m.dialog = nil
	}
}

func (h *help) draw(width, height int) []string {
	const column = 38
	left := slices.Concat(helpOn("The selected agent", h.m.agentKeys()), helpOn("Everywhere", h.m.generalKeys()))
	right := slices.Concat(helpOn("This view", h.m.current.keys()), helpOn("Writing a message", []binding{
		{keys: "enter", help: "send"}, {keys: "ctrl+j", help: "new line; or alt+enter"},
		{keys: "tab", help: "to its role, or to all"}, {keys: "esc", help: "close, and keep the text"},
	}))
	lines := slices.Concat(left, right)
	if width >= 2*column+boxColumns {
		lines = fill(left, max(len(left), len(right)))
		for i, line := range right {
			lines[i] = fit(lines[i], column) + line
		}
	}
	height = min(height, len(lines)-1+boxRows)
	shown := h.text.draw(lines[:len(lines)-1], height-boxRows)
	return box(accent, paint(bold, "Keys"), h.text.place()+when(h.text.below() == 0, paint(dim, "any key closes")), shown, width, height)
}

// helpOn lists bindings under a heading, and ends with an empty line.
func helpOn(heading string, bindings []binding) []string {
	short := strings.NewReplacer("pgup", "pgup", "pgdown", "pgdn", "space", "spc", "up", "↑", "down", "↓", "left", "←", "right", "→")
	lines := []string{paint(bold, heading)}
	for _, b := range bindings {
		if b.help != "" {
			lines = append(lines, fit(paint(accent+";"+bold, short.Replace(b.keys)), 10)+b.help)
		}
	}
	return append(lines, "")
}
