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

// composer is the dialog in which a person writes a message, a task or an answer. Its recipient changes only when
// the person presses Tab.
type composer struct {
	m *model
	// draftName is its key in model.drafts, openKey opens it again, and heading comes before its address.
	draftName, openKey, heading string
	mayBeEmpty                  bool
	// subject is the task that it answers, or nil.
	subject *snapshot
	// send makes the API call, and passes then the text to show on success.
	send func(in types.SendRequest, then func(done string, err error))
	// addresses are the possible recipients, with the chosen one first.
	addresses []string
	input     input
	// lastAttempt is the last request that was sent. A repeat reuses its Key, so the message cannot arrive twice.
	lastAttempt types.SendRequest
}

func (m *model) compose() {
	m.withAgent(func(agent api.Agent) {
		addresses := []string{agent.Name}
		if m.isRoleAddress(agent.Role) {
			addresses = append(addresses, agent.Role, "@"+agent.Role)
		}
		m.openComposer(&composer{
			draftName: "message to " + agent.Name, openKey: "s", heading: "To ",
			addresses: append(addresses, "@all"), send: m.sendMessage,
		})
	})()
}

// isRoleAddress reports whether a message can be sent to a role by its name. An agent of the same name would get it.
func (m *model) isRoleAddress(role string) bool {
	_, isAgent := m.agent(role)
	return role != "" && !isAgent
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

// openComposer opens a composer or, if there is one, the saved draft of the same name.
func (m *model) openComposer(c *composer) {
	c.m = m
	m.dialog = cmp.Or(m.drafts[c.draftName], c)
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

// saveDraft saves the text. If another draft of the same name was begun since, the text is appended to that.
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
	if c.subject.hasChanged() {
		c.subject.refresh()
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
	title := paint(bold, c.heading+oneLine(c.addresses[0]))
	size := when(count > 1, paint(dim, fmt.Sprint(count, " lines")))
	return append(box(accent, title, size, lines, width, len(lines)+boxRows), keys)
}
