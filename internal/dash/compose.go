package dash

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"crux/internal/api"
	"crux/internal/router"
)

// composer is a message being written. Whom it is for changes only by the person's key.
type composer struct {
	m     *model
	agent string
	// addresses holds the chosen one first.
	addresses []string
	input     editor
	// tried is the last send. Repeating it under its key cannot double the message.
	tried router.Request
}

func (m *model) compose() {
	m.onAgent(func(agent api.Agent) {
		c := m.drafts[agent.Name]
		if c == nil {
			c = &composer{m: m, agent: agent.Name, addresses: []string{agent.Name}}
			if _, taken := m.agent(agent.Role); agent.Role != "" && !taken { // an agent's name wins over a role's
				c.addresses = append(c.addresses, agent.Role, "@"+agent.Role)
			}
			c.addresses = append(c.addresses, "@all")
		}
		delete(m.drafts, agent.Name)
		m.dialog = c
	})()
}

func (c *composer) paste(text string) { c.input.insert(text) }

func (c *composer) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter":
		c.submit()
	case "ctrl+j", "alt+enter", "shift+enter":
		c.input.insert("\n")
	case "tab":
		c.addresses = slices.Concat(c.addresses[1:], c.addresses[:1])
	case "esc":
		if c.m.dialog = nil; len(c.input.text) > 0 {
			c.keep()
			c.m.tell("Kept your message to %s; s opens it again.", c.agent)
		}
	case "ctrl+c":
		c.m.dialog = nil
	default:
		c.input.press(key)
	}
}

// keep puts the message among the drafts, after one for the same agent that was begun since.
func (c *composer) keep() {
	if other := c.m.drafts[c.agent]; other != nil {
		other.input.cursor = len(other.input.text)
		other.input.insert("\n" + c.input.String())
	} else {
		c.m.drafts[c.agent] = c
	}
}

func (c *composer) submit() {
	m, to, text := c.m, c.addresses[0], c.input.String()
	if strings.TrimSpace(text) == "" {
		return
	}
	if m.offline != nil {
		m.warn("Not sent, since the team is offline. Press enter again once it is back.")
		return
	}
	if c.tried.To != to || c.tried.Text != text {
		c.tried = router.Request{To: to, Text: text, Key: rand.Text()}
	}
	m.dialog = nil
	m.sending++
	call(m, api.Send, c.tried, func(sent []message, err error) {
		m.sending--
		switch {
		case err != nil && m.dialog == nil:
			m.dialog = c
			m.warn("%v", err)
		case err != nil:
			c.keep()
			m.warn("%v. Your message to %s is kept.", err, c.agent)
		case len(sent) == 1:
			m.tell("Sent %s to %s.", sent[0].ID, to)
		default:
			m.tell("Sent %d messages to %s.", len(sent), to)
		}
	})
}

func (c *composer) draw(width, height int) []string {
	lines := c.input.draw(width-boxColumns, min(height/3, 8))
	count := strings.Count(c.input.String(), "\n") + 1
	return append(
		box(accent, paint(bold, "To "+oneLine(c.addresses[0])), when(count > 1, paint(dim, fmt.Sprint(count, " lines"))), lines, width, len(lines)+boxRows),
		hints("enter", "send", "ctrl+j", "new line", "esc", "keep", "ctrl+c", "discard", "tab", "to "+oneLine(c.addresses[1])))
}
