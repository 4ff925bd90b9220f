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

// conversation shows one thread in full. It stays scrolled to the end until a message is selected.
type conversation struct {
	thread   string
	messages []message
	list     list
	text     scroll
	// openWhenLoaded says that the person has opened it before its messages came.
	openWhenLoaded bool
	// scrolledTo is the message that was last scrolled to.
	scrolledTo string
	// bodies caches each message's lines, wrapped to width, since wrapping a long thread is slow.
	bodies [][]string
	width  int
}

func canCancel(msg message) bool { return msg.Status.IsOpen() }

func hasFailed(msg message) bool {
	return msg.Status == types.StatusFailed || msg.Status == types.StatusUnconfirmed
}

func canRetry(msg message) bool { return hasFailed(msg) || msg.Status == types.StatusCancelled }

func (m *model) retry(msg message) {
	callAndReport(m, api.Retry, api.MessageRequest{ID: msg.ID}, msg.ID+" is queued again.")
}

func (m *model) cancel(msg message) {
	callAndReport(m, api.Cancel, api.MessageRequest{ID: msg.ID}, "Cancelled "+msg.ID+".")
}

func (c *conversation) follow(m *model, thread string) {
	if c.thread != thread {
		*c = conversation{thread: thread}
	}
	filter := types.MessageFilter{Thread: thread, Last: maxThreadMessages, TruncateAt: maxTextLength}
	m.followMessages("conversation", filter, func(messages []message, err error) {
		if err != nil {
			m.warn("%v", err)
		}
		c.messages = messages
		c.bodies = nil
		c.list.ids = nil
		for _, msg := range messages {
			c.list.ids = append(c.list.ids, msg.ID)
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
	selected, _ := c.selected()
	back := func() { c.list.selectedID = "" }
	return slices.Concat(c.list.keys("message"), c.text.keys(), []binding{
		{"r", "retry the message", when(canRetry(selected), "retry"), func() { m.retry(selected) }},
		{"c", "cancel the message", when(canCancel(selected), "cancel"), func() { m.cancel(selected) }},
		{"esc h", "back to the threads", "back", back},
		{"left", "", "", back},
	})
}

// wrap returns each message's body.
func (c *conversation) wrap(width int) [][]string {
	if c.bodies == nil || c.width != width {
		c.bodies = nil
		c.width = width
		for _, msg := range c.messages {
			c.bodies = append(c.bodies, messageBody(msg, width))
		}
	}
	return c.bodies
}

func (c *conversation) draw(width, height int) []string {
	inner := width - boxColumns
	bodies := c.wrap(inner)
	var lines []string
	for i, msg := range c.messages {
		if i > 0 {
			lines = append(lines, "")
		}
		if msg.ID == c.list.selectedID && msg.ID != c.scrolledTo {
			// Scroll the message's end into view, but never its heading out of it.
			end := len(lines) + 1 + len(bodies[i])
			c.text.top = min(max(c.text.top, end-(height-boxRows)), len(lines))
		}
		lines = append(lines, messageHeading(msg, msg.ID == c.list.selectedID, inner))
		lines = append(lines, bodies[i]...)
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

func messageHeading(msg message, isSelected bool, width int) string {
	style, sign := statusStyle(msg.Status)
	who := oneLine(msg.From) + " → " + oneLine(cmp.Or(msg.Agent, msg.To))
	status := sign + " " + oneLine(string(msg.Status))
	facts := " " + msg.ID + " " + shortTime(msg.Created)
	if isSelected {
		return paint(highlight, justify("▸ "+who, " "+status+facts, width))
	}
	return justify(paint(accent+";"+bold, who), " "+paint(style, status)+paint(dim, facts), width)
}

// messageBody returns a message's text, and below it the reply, marked by a bar.
func messageBody(msg message, width int) (lines []string) {
	add := func(margin, style, text string) {
		text = strings.TrimRight(text, "\n")
		if text != "" {
			for _, line := range paragraph(style, text, width-4) {
				lines = append(lines, margin+line)
			}
		}
	}
	add("  ", "", msg.Text)
	add("  "+paint(green, "┃ "), "", msg.Reply)
	add("  "+paint(red, "! "), red, msg.Error)
	return lines
}
