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
	// draftName names it among the drafts, key opens it again, and heading comes before its address.
	draftName, openKey, heading string
	mayBeEmpty                  bool
	// subject is what it answers, if anything.
	subject *snapshot
	// send makes the call, and hands on what to tell the person.
	send func(in types.SendRequest, then func(done string, err error))
	// addresses holds the chosen one first.
	addresses []string
	input     input
	// lastAttempt is the last send. Repeating it under its key cannot double the message.
	lastAttempt types.SendRequest
}

func (m *model) compose() {
	m.withAgent(func(agent api.Agent) {
		addresses := []string{agent.Name}
		if _, taken := m.agent(agent.Role); agent.Role != "" && !taken { // an agent's name wins over a role's
			addresses = append(addresses, agent.Role, "@"+agent.Role)
		}
		m.openComposer(&composer{draftName: "message to " + agent.Name, openKey: "s", heading: "To ", addresses: append(addresses, "@all"), send: m.sendMessage})
	})()
}

func (m *model) sendMessage(in types.SendRequest, then func(string, error)) {
	call(m, api.Send, in, func(sent []message, err error) {
		if len(sent) == 1 {
			then(fmt.Sprintf("Sent %s to %s.", sent[0].ID, in.To), err)
		} else {
			then(fmt.Sprintf("Sent %d messages to %s.", len(sent), in.To), err)
		}
	})
}

// openComposer opens a composer, or the draft that was kept in its place.
func (m *model) openComposer(c *composer) {
	c.m, m.dialog = m, cmp.Or(m.drafts[c.draftName], c)
	delete(m.drafts, c.draftName)
}

func (c *composer) handlePaste(text string) { c.input.Insert(text) }

func (c *composer) handleKey(key tea.KeyPressMsg) {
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
			c.saveDraft()
			c.m.inform("Kept your %s; %s opens it again.", c.draftName, c.openKey)
		}
	case "ctrl+c":
		c.m.dialog = nil
	default:
		c.input.handleKey(key)
	}
}

// saveDraft puts the text among the drafts, after one of the same name that was begun since.
func (c *composer) saveDraft() {
	if other := c.m.drafts[c.draftName]; other != nil {
		other.input.SetText(other.input.String() + "\n" + c.input.String())
	} else {
		c.m.drafts[c.draftName] = c
	}
}

func (c *composer) submit() {
	m := c.m
	to := c.addresses[0]
	text := c.input.String()
	if strings.TrimSpace(text) == "" && !c.mayBeEmpty {
		return
	}
	if m.offlineErr != nil {
		m.warn("Not sent, since the team is offline. Press enter again once it is back.")
		return
	}
	if c.subject.changed() {
		m.warn("Not sent: %s has changed since you began. Read it, and press enter again.", c.subject.name)
		return
	}
	if c.lastAttempt.To != to || c.lastAttempt.Text != text {
		c.lastAttempt = types.SendRequest{To: to, Text: text, Key: rand.Text()}
	}
	m.dialog = nil
	m.sending++
	c.send(c.lastAttempt, func(done string, err error) {
		m.sending--
		switch {
		case err != nil && m.dialog == nil:
			m.dialog = c
			m.warn("%v", err)
		case err != nil:
			c.saveDraft()
			m.warn("%v. Your %s is kept.", err, c.draftName)
		default:
			m.inform("%s", done)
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
