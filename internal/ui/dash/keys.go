package dash

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// binding ties keys to an action. The help and the footer are built from the bindings.
type binding struct {
	// keys holds Bubble Tea's names for the keys, separated by spaces.
	keys string
	// help is the binding's line under `?`, and hint its label in the footer. Either may be empty.
	help, hint string
	action     func()
}

func (m *model) handleKey(key tea.KeyPressMsg) {
	if m.dialog != nil {
		m.dialog.handleKey(key)
		return
	}
	if m.targetJustChanged(key.String()) {
		m.warn("Not done: what %s acts on has only just changed. Look, and press again.", key)
		return
	}
	for _, b := range m.bindings() {
		if slices.Contains(strings.Fields(b.keys), key.String()) {
			b.action()
			return
		}
	}
}

func (m *model) bindings() []binding {
	return slices.Concat(m.current.keys(), m.agentKeys(), m.generalKeys())
}

func (m *model) agentKeys() []binding {
	agent, ok := m.agent(m.current.selectedAgent())
	answers := m.selectedRequest().Answers
	return []binding{
		{"a", "approve its request", when(slices.Contains(answers, "approve"), "approve"), m.approve},
		{"d", "deny its request", when(slices.Contains(answers, "deny"), "deny"), m.deny},
		{"s", "send it a message", when(ok, "send"), m.compose},
		{"enter o", "jump into its pane", when(ok && agent.Node == "" && m.showsPane(), "jump"), m.withAgent(m.showPane)},
		{"i", "interrupt its turn", when(agent.Message != "", "interrupt"), m.withAgent(m.interrupt)},
		{"p", "pause its queue, or resume", when(ok && !agent.Paused, "pause"), m.withAgent(m.togglePause)},
		{"u", "resume: lift every hold", when(agent.Held, "resume"), m.withAgent(m.resume)},
		{"R", "restart it, after asking", when(ok, "restart"), m.withAgent(m.restart)},
		{"t", "show its threads", "", m.withAgent(m.threadsView.showAgent)},
	}
}

func (m *model) generalKeys() []binding {
	switchView := func(by int) func() {
		return func() { m.current = m.views[(slices.Index(m.views, m.current)+by+len(m.views))%len(m.views)] }
	}
	keys := []binding{
		{"/", "search the messages", "search", m.threadsView.search},
		{"tab", fmt.Sprintf("next view; or 1 to %d", len(m.views)), "", switchView(1)},
		{"shift+tab", "", "", switchView(-1)},
		{"?", "these keys", "", func() { m.dialog = &help{m: m} }},
		{"q ctrl+c", m.quitLabel() + "; the team stays up", "", m.quit},
	}
	for i, v := range m.views {
		keys = append(keys, binding{keys: fmt.Sprint(i + 1), action: func() { m.current = v }})
	}
	return keys
}
