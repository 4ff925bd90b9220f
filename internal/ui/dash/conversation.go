package dash

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/pkg/types"
)

// How many of a thread's messages are shown, and how many characters of each text.
const longestThread, longestText = 200, 20000

// conversation is one thread in full. Until a message is picked, it shows its end.
type conversation struct {
	thread   string
	messages []message
	list     list
	text     scroll
	// opening says that the person has opened it before its messages came.
	opening bool
	// revealed is the message that was last scrolled to.
	revealed string
	// bodies holds each message's lines at a width, since wrapping a long thread takes time.
	bodies [][]string
	width  int
}

func canCancel(one message) bool { return one.Status.Open() }

func hasFailed(one message) bool {
	return one.Status == types.StatusFailed || one.Status == types.StatusUnconfirmed
}

func canRetry(one message) bool { return hasFailed(one) || one.Status == types.StatusCancelled }

func (m *model) retry(one message) {
	act(m, api.Retry, api.MessageRequest{ID: one.ID}, one.ID+" is queued again.")
}

func (m *model) cancel(one message) {
	act(m, api.Cancel, api.MessageRequest{ID: one.ID}, "Cancelled "+one.ID+".")
}

func (c *conversation) follow(m *model, thread string) {
	if c.thread != thread {
		*c = conversation{thread: thread}
	}
	m.followMessages("conversation", types.MessageFilter{Thread: thread, Last: longestThread, Clip: longestText}, func(messages []message, err error) {
		if err != nil {
			m.warn("%v", err)
		}
		c.messages = messages
		c.bodies = nil
		c.list.ids = nil
		for _, one := range messages {
			c.list.ids = append(c.list.ids, one.ID)
		}
		if c.opening {
			c.open()
		}
	})
}

func (c *conversation) open() {
	c.opening = len(c.messages) == 0
	c.list.move(len(c.messages))
}

func (c *conversation) picked() (message, bool) {
	if at := c.list.at(); at >= 0 {
		return c.messages[at], true
	}
	return message{}, false
}

func (c *conversation) keys(m *model) []binding {
	picked, _ := c.picked()
	back := func() { c.list.picked = "" }
	return slices.Concat(c.list.keys("message"), c.text.keys(), []binding{
		{"r", "retry the message", when(canRetry(picked), "retry"), func() { m.retry(picked) }},
		{"c", "cancel the message", when(canCancel(picked), "cancel"), func() { m.cancel(picked) }},
		{"esc h", "back to the threads", "back", back},
		{"left", "", "", back},
	})
}

// wrapped returns each message's body.
func (c *conversation) wrapped(width int) [][]string {
	if c.bodies == nil || c.width != width {
		c.bodies = nil
		c.width = width
		for _, one := range c.messages {
			c.bodies = append(c.bodies, body(one, width))
		}
	}
	return c.bodies
}

func (c *conversation) draw(width, height int) []string {
	inner := width - boxColumns
	bodies := c.wrapped(inner)
	var lines []string
	for i, one := range c.messages {
		if i > 0 {
			lines = append(lines, "")
		}
		if one.ID == c.list.picked && one.ID != c.revealed {
			c.text.top = min(max(c.text.top, len(lines)+1+len(bodies[i])-(height-boxRows)), len(lines))
		}
		lines = append(append(lines, heading(one, one.ID == c.list.picked, inner)), bodies[i]...)
	}
	style := accent
	c.revealed = c.list.picked
	if c.revealed == "" {
		style = dim
		c.text.top = math.MaxInt
	}
	lines = c.text.draw(lines, height-boxRows)
	title := paint(bold, "Thread "+c.thread) + when(c.revealed != "", " · "+c.revealed+" selected")
	return box(style, title, c.text.place(), lines, width, height)
}

func heading(one message, picked bool, width int) string {
	style, sign := statusLook(one.Status)
	who := oneLine(one.From) + " → " + oneLine(cmp.Or(one.Agent, one.To))
	status := sign + " " + oneLine(string(one.Status))
	facts := " " + one.ID + " " + moment(one.Created)
	if picked {
		return paint(accent+";"+reverse+";"+bold, spread("▸ "+who, " "+status+facts, width))
	}
	return spread(paint(accent+";"+bold, who), " "+paint(style, status)+paint(dim, facts), width)
}

// body is a message's text, and below it the reply behind a bar.
func body(one message, width int) (lines []string) {
	add := func(margin, style, text string) {
		text = strings.TrimRight(text, "\n")
		if text != "" {
			for _, line := range paragraph(style, text, width-4) {
				lines = append(lines, margin+line)
			}
		}
	}
	add("  ", "", one.Text)
	add("  "+paint(green, "┃ "), "", one.Reply)
	add("  "+paint(red, "! "), red, one.Error)
	return lines
}
