package dash

import tea "charm.land/bubbletea/v2"

// confirmation asks before something that cannot be undone. Its action is fixed when it opens.
type confirmation struct {
	m       *model
	subject *snapshot
	text    string
	onYes   func()
}

func (m *model) confirm(text string, yes func()) { m.confirmUnlessChanged(nil, text, yes) }

// confirmUnlessChanged is confirm, but refuses the yes if subject changes while the question is open.
func (m *model) confirmUnlessChanged(subject *snapshot, text string, yes func()) {
	m.dialog = &confirmation{m: m, subject: subject, text: text, onYes: yes}
}

func (q *confirmation) handlePaste(string) {}

func (q *confirmation) handleKey(key tea.KeyPressMsg) {
	q.m.dialog = nil
	switch {
	case key.String() != "y":
	case q.subject.hasChanged():
		q.m.warn("Not done: %s has changed since you were asked.", q.subject.name)
	default:
		q.onYes()
	}
}

func (q *confirmation) draw(width, _ int) []string {
	lines := paragraph(bold, q.text, width-boxColumns)
	return append(box(amber, "", "", lines, width, len(lines)+boxRows), hints("y", "yes", "n", "no"))
}

// filterPrompt edits a list's filter. The list updates with each key.
type filterPrompt struct {
	m        *model
	label    string
	input    input
	onChange func(words string)
}

func (m *model) openFilterPrompt(label, words string, changed func(string)) {
	p := &filterPrompt{m: m, label: label, onChange: changed}
	p.input.Insert(words)
	m.dialog = p
}

func (p *filterPrompt) handlePaste(text string) {
	p.input.Insert(oneLine(text))
	p.onChange(p.input.String())
}

func (p *filterPrompt) handleKey(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter":
		p.m.dialog = nil
	case "esc", "ctrl+c":
		p.m.dialog = nil
		p.onChange("")
	default:
		p.input.handleKey(key)
		p.onChange(p.input.String())
	}
}

func (p *filterPrompt) draw(width, _ int) []string {
	label := " " + p.label + ": "
	keys := hints("enter", "keep", "esc", "clear")
	return []string{justify(paint(bold, label)+p.input.draw(width-len(label)-24, 1)[0], when(width >= 60, keys), width)}
}
