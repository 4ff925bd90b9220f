package gemini

import (
	"crux/pkg/types"
	"crux/plugins/screen"
)

// thoughtSubject matches the text between the spinner and the timer. Tips and jokes come after the timer.
var thoughtSubject = screen.NewPattern(`^ ?[\x{2801}-\x{28ff}] (.*?) *(?:\(esc to cancel|  |$)`)

// Work returns the conversation, and the subject of the model's latest thought.
func (Plugin) Work(s types.Screen) []string {
	s = normalize(s)
	input, found := findInput(s)
	if !found {
		return nil
	}
	work := screen.Texts(input.conversation...)
	for _, line := range input.status {
		if groups := thoughtSubject().FindStringSubmatch(line.Text); groups != nil {
			work = append(work, groups[1])
		}
	}
	return work
}
