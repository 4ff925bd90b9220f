package dash

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// help lists the keys of the current view.
type help struct {
	m    *model
	text scroll
}

func (h *help) handlePaste(string) {}

func (h *help) handleKey(key tea.KeyPressMsg) {
	if h.text.linesBelow() > 0 && slices.Contains([]string{"space", "pgdown", "down", "j"}, key.String()) {
		h.text.page(1)
	} else {
		h.m.dialog = nil
	}
}

func (h *help) draw(width, height int) []string {
	const column = 38
	left := slices.Concat(helpSection("The selected agent", h.m.agentKeys()), helpSection("Everywhere", h.m.generalKeys()))
	right := slices.Concat(helpSection("This view", h.m.current.keys()), helpSection("Writing a message", []binding{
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
	remark := h.text.position() + when(h.text.linesBelow() == 0, paint(dim, "any key closes"))
	return box(accent, paint(bold, "Keys"), remark, shown, width, height)
}

// helpSection lists bindings under a heading, and ends with an empty line.
func helpSection(heading string, bindings []binding) []string {
	// "pgup" replaces itself, so that its "up" does not become an arrow.
	short := strings.NewReplacer("pgup", "pgup", "pgdown", "pgdn", "space", "spc",
		"up", "↑", "down", "↓", "left", "←", "right", "→")
	lines := []string{paint(bold, heading)}
	for _, b := range bindings {
		if b.help != "" {
			lines = append(lines, fit(paint(accent+";"+bold, short.Replace(b.keys)), 10)+b.help)
		}
	}
	return append(lines, "")
}
