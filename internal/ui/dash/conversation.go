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
const maxThreadMessages, maxTextLength = 200, 20000

// conversation is one thread in full. Until a message is picked, it shows its end.
type conversation struct {
	thread   string
	messages []message
	list     list
	text     scroll
	// openWhenLoaded says that the person has opened it before its messages came.
	openWhenLoaded bool
	// scrolledTo is the message that was last scrolled to.
	scrolledTo string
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
	callAndReport(m, api.Retry, api.MessageRequest{ID: one.ID}, one.ID+" is queued again.")
}

func (m *model) cancel(one message) {
	callAndReport(m, api.Cancel, api.MessageRequest{ID: one.ID}, "Cancelled "+one.ID+".")
}

func (c *conversation) follow(m *model, thread string) {
	if c.thread != thread {
		*c = conversation{thread: thread}
	}
	m.followMessages("conversation", types.MessageFilter{Thread: thread, Last: maxThreadMessages, Clip: maxTextLength}, func(messages []message, err error) {
		if err != nil {
			m.warn("%v", err)
		}
		c.messages = messages
		c.bodies = nil
		c.list.ids = nil
		for _, one := range messages {
			c.list.ids = append(c.list.ids, one.ID)
		}
		if c.openWhenLoaded {
			c.open()
		}
	})
}

func (c *conversation) open() {
	c.openWhenLoaded = len(c.messages) == 0
	c.list.move(len(c.messages))
}

func (c *conversation) selected() (message, bool) {
	if at := c.list.index(); at >= 0 {
		return c.messages[at], true
	}
	return message{}, false
}

func (c *conversation) keys(m *model) []binding {
	picked, _ := c.selected()
	back := func() { c.list.selectedID = "" }
	return slices.Concat(c.list.keys("message"), c.text.keys(), []binding{
		{"r", "retry the message", when(canRetry(picked), "retry"), func() { m.retry(picked) }},
		{"c", "cancel the message", when(canCancel(picked), "cancel"), func() { m.cancel(picked) }},
		{"esc h", "back to the threads", "back", back},
		{"left", "", "", back},
	})
}

// wrap returns each message's body.
func (c *conversation) wrap(width int) [][]string {
	if c.bodies == nil || c.width != width {
		c.bodies = nil
		c.width = width
		for _, one := range c.messages {
			c.bodies = append(c.bodies, messageBody(one, width))
		}
	}
	return c.bodies
}

func (c *conversation) draw(width, height int) []string {
	inner := width - boxColumns
	bodies := c.wrap(inner)
	var lines []string
	for i, one := range c.messages {
		if i > 0 {
			lines = append(lines, "")
		}
		if one.ID == c.list.selectedID && one.ID != c.scrolledTo {
			c.text.top = min(max(c.text.top, len(lines)+1+len(bodies[i])-(height-boxRows)), len(lines))
		}
		lines = append(append(lines, messageHeading(one, one.ID == c.list.selectedID, inner)), bodies[i]...)
	}
	style := accent
	c.scrolledTo = c.list.selectedID
	if c.scrolledTo == "" {
		style = dim
		c.text.top = math.MaxInt
	}
	lines = c.text.draw(lines, height-boxRows)
	title := paint(bold, "Thread "+c.thread) + when(c.scrolledTo != "", " · "+c.scrolledTo+" selected")
	return box(style, title, c.text.position(), lines, width, height)
}

func messageHeading(one message, isSelected bool, width int) string {
	style, sign := statusStyle(one.Status)
	who := oneLine(one.From) + " → " + oneLine(cmp.Or(one.Agent, one.To))
	status := sign + " " + oneLine(string(one.Status))
	facts := " " + one.ID + " " + shortTime(one.Created)
	if isSelected {
		return paint(accent+";"+reverse+";"+bold, justify("▸ "+who, " "+status+facts, width))
	}
	return justify(paint(accent+";"+bold, who), " "+paint(style, status)+paint(dim, facts), width)
}

// messageBody is a message's text, and below it the reply behind a bar.
func messageBody(one message, width int) (lines []string) {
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
