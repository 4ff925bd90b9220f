package dash

import tea "charm.land/bubbletea/v2"

// question asks before something that cannot be undone. Its action is fixed when it opens.
type question struct {
	m     *model
	about *watched
	text  string
	yes   func()
}

func (m *model) confirm(text string, yes func()) { m.confirmAbout(nil, text, yes) }

// confirmAbout takes no yes once what it asks about has changed.
func (m *model) confirmAbout(about *watched, text string, yes func()) {
	m.dialog = &question{m, about, text, yes}
}

func (q *question) paste(string) {}

func (q *question) press(key tea.KeyPressMsg) {
	q.m.dialog = nil
	switch {
	case key.String() != "y":
	case q.about.changed():
		q.m.warn("Not done: %s has changed since you were asked.", q.about.name)
	default:
		q.yes()
	}
}

func (q *question) draw(width, _ int) []string {
	lines := paragraph(bold, q.text, width-boxColumns)
	return append(box(amber, "", "", lines, width, len(lines)+boxRows), hints("y", "yes", "n", "no"))
}

// prompt edits the words that narrow a list, which follows as they are typed.
type prompt struct {
	m       *model
	label   string
	input   input
	changed func(words string)
}

func (m *model) prompt(label, words string, changed func(string)) {
	p := &prompt{m: m, label: label, changed: changed}
	p.input.Insert(words)
	m.dialog = p
}

func (p *prompt) paste(text string) {
	p.input.Insert(oneLine(text))
	p.changed(p.input.String())
}

func (p *prompt) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter":
		p.m.dialog = nil
	case "esc", "ctrl+c":
		p.m.dialog = nil
		p.changed("")
	default:
		p.input.press(key)
		p.changed(p.input.String())
	}
}

func (p *prompt) draw(width, _ int) []string {
	label := " " + p.label + ": "
	keys := hints("enter", "keep", "esc", "clear")
	return []string{spread(paint(bold, label)+p.input.draw(width-len(label)-24, 1)[0], when(width >= 60, keys), width)}
}
