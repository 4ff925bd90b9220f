package dash

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"crux/internal/api"
	"crux/pkg/types"
)

// composer is a message, a task or an answer being written. Whom it is for changes only by the person's key.
type composer struct {
	m *model
	// what names it among the drafts, key opens it again, and heading comes before its address.
	what, key, heading string
	mayBeEmpty         bool
	// about is what it answers, if anything.
	about *watched
	// deliver makes the call, and hands on what to tell the person.
	deliver func(in types.SendRequest, then func(done string, err error))
	// addresses holds the chosen one first.
	addresses []string
	input     input
	// tried is the last send. Repeating it under its key cannot double the message.
	tried types.SendRequest
}

func (m *model) compose() {
	m.onAgent(func(agent api.Agent) {
		addresses := []string{agent.Name}
		if _, taken := m.agent(agent.Role); agent.Role != "" && !taken { // an agent's name wins over a role's
			addresses = append(addresses, agent.Role, "@"+agent.Role)
		}
		m.write(&composer{what: "message to " + agent.Name, key: "s", heading: "To ", addresses: append(addresses, "@all"), deliver: m.deliver})
	})()
}

func (m *model) deliver(in types.SendRequest, then func(string, error)) {
	call(m, api.Send, in, func(sent []message, err error) {
		if len(sent) == 1 {
			then(fmt.Sprintf("Sent %s to %s.", sent[0].ID, in.To), err)
		} else {
			then(fmt.Sprintf("Sent %d messages to %s.", len(sent), in.To), err)
		}
	})
}

// write opens a composer, or the draft that was kept in its place.
func (m *model) write(c *composer) {
	c.m, m.dialog = m, cmp.Or(m.drafts[c.what], c)
	delete(m.drafts, c.what)
}

func (c *composer) paste(text string) { c.input.Insert(text) }

func (c *composer) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter":
		c.submit()
	case "ctrl+j", "alt+enter", "shift+enter":
		c.input.Insert("\n")
	case "tab":
		c.addresses = slices.Concat(c.addresses[1:], c.addresses[:1])
	case "esc":
		c.m.dialog = nil
		if !c.input.IsEmpty() {
			c.keep()
			c.m.tell("Kept your %s; %s opens it again.", c.what, c.key)
		}
	case "ctrl+c":
		c.m.dialog = nil
	default:
		c.input.press(key)
	}
}

// keep puts the text among the drafts, after one of the same name that was begun since.
func (c *composer) keep() {
	if other := c.m.drafts[c.what]; other != nil {
		other.input.SetText(other.input.String() + "\n" + c.input.String())
	} else {
		c.m.drafts[c.what] = c
	}
}

func (c *composer) submit() {
	m := c.m
	to := c.addresses[0]
	text := c.input.String()
	if strings.TrimSpace(text) == "" && !c.mayBeEmpty {
		return
	}
	if m.offline != nil {
		m.warn("Not sent, since the team is offline. Press enter again once it is back.")
		return
	}
	if c.about.changed() {
		m.warn("Not sent: %s has changed since you began. Read it, and press enter again.", c.about.name)
		return
	}
	if c.tried.To != to || c.tried.Text != text {
		c.tried = types.SendRequest{To: to, Text: text, Key: rand.Text()}
	}
	m.dialog = nil
	m.sending++
	c.deliver(c.tried, func(done string, err error) {
		m.sending--
		switch {
		case err != nil && m.dialog == nil:
			m.dialog = c
			m.warn("%v", err)
		case err != nil:
			c.keep()
			m.warn("%v. Your %s is kept.", err, c.what)
		default:
			m.tell("%s", done)
		}
	})
}

func (c *composer) draw(width, height int) []string {
	lines := c.input.draw(width-boxColumns, min(height/3, 8))
	count := strings.Count(c.input.String(), "\n") + 1
	keys := hints("enter", "send", "ctrl+j", "new line", "esc", "keep", "ctrl+c", "discard")
	if len(c.addresses) > 1 {
		keys += hints("tab", "to "+oneLine(c.addresses[1]))
	}
	return append(
		box(accent, paint(bold, c.heading+oneLine(c.addresses[0])), when(count > 1, paint(dim, fmt.Sprint(count, " lines"))), lines, width, len(lines)+boxRows),
		keys)
}
