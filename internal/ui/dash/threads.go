package dash

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/pkg/types"
)

type message = types.Message

// threadPageSize is how many more messages are listed each time the selection reaches the end.
const threadPageSize = 300

// threadsView lists the threads of the newest messages, and shows the selected one as a conversation.
type threadsView struct {
	m *model
	// query and agent filter the list, and extraPages counts the older pages that it includes.
	query, agent string
	extraPages   int
	// messages is nil until the list has been fetched. threads groups them, the latest thread first.
	messages     []message
	threads      [][]message
	err          error
	list         list
	conversation conversation
}

func (v *threadsView) title() string { return "Threads" }

func (v *threadsView) selectedAgent() string {
	if selected, ok := v.conversation.selected(); ok {
		return cmp.Or(selected.Agent, selected.To)
	}
	return ""
}

func (v *threadsView) keys() []binding {
	_, isOpen := v.conversation.selected()
	if isOpen {
		return v.conversation.keys(v.m)
	}
	has := func(fits func(message) bool) bool { return slices.ContainsFunc(v.conversation.messages, fits) }
	return slices.Concat(v.list.keys("thread"), v.list.pageKeys(), []binding{
		{"enter l", "open it, to pick a message", when(len(v.threads) > 0, "open"), v.conversation.open},
		{"right", "", "", v.conversation.open},
		{"r", "retry its last failure", when(has(canRetry), "retry"), func() { v.confirmOnLast("Retry", canRetry, v.m.retry) }},
		{"c", "cancel its open message", when(has(canCancel), "cancel"), func() { v.confirmOnLast("Cancel", canCancel, v.m.cancel) }},
		{"esc", "show all again", when(v.query+v.agent != "", "all threads"), func() { v.setFilter("", "") }},
	})
}

// confirmOnLast runs do on the thread's last message that fits. It names that message and asks first, since none
// is selected and the thread may have moved on.
func (v *threadsView) confirmOnLast(verb string, fits func(message) bool, do func(message)) {
	for _, msg := range slices.Backward(v.conversation.messages) {
		if fits(msg) {
			v.m.confirm(fmt.Sprintf("%s %s to %s, “%.60s”?", verb, msg.ID, msg.To, oneLine(msg.Text)), func() { do(msg) })
			return
		}
	}
	v.m.warn("%s what? No message in this thread allows it.", verb)
}

func (v *threadsView) search() {
	v.m.current = v
	v.conversation.list.selectedID = ""
	v.m.openFilterPrompt("Search messages", v.query, func(words string) { v.setFilter(words, v.agent) })
}

func (v *threadsView) showAgent(agent api.Agent) {
	v.m.current = v
	v.conversation.list.selectedID = ""
	v.setFilter("", agent.Name)
}

func (v *threadsView) setFilter(words, agent string) {
	if words != v.query || agent != v.agent {
		*v = threadsView{m: v.m, query: words, agent: agent}
	}
}

func (v *threadsView) sync() {
	if len(v.messages) == threadPageSize*(v.extraPages+1) && v.list.index() == len(v.threads)-1 {
		v.extraPages++
	}
	filter := types.MessageFilter{Search: v.query, Agent: v.agent, Last: threadPageSize * (v.extraPages + 1), TruncateAt: 200}
	v.m.followMessages("threads", filter, v.setMessages)
	if v.list.selectedID != "" {
		v.conversation.follow(v.m, v.list.selectedID)
	}
}

func (v *threadsView) setMessages(found []message, err error) {
	v.messages = append([]message{}, found...)
	v.err = err
	v.threads = nil
	v.list.ids = nil
	rows := map[string]int{}
	for _, msg := range slices.Backward(found) {
		row, seen := rows[msg.Thread]
		if !seen {
			row = len(v.threads)
			rows[msg.Thread] = len(v.threads)
			v.threads = append(v.threads, nil)
			v.list.ids = append(v.list.ids, msg.Thread)
		}
		v.threads[row] = slices.Insert(v.threads[row], 0, msg)
	}
	if v.list.selectedID == "" {
		v.list.move(0)
	}
}

func (v *threadsView) draw(width, height int) []string {
	_, isOpen := v.conversation.selected()
	switch {
	case v.list.selectedID == "":
		return v.drawList(width, height)
	case width >= 110:
		left := min(width*2/5, 70)
		lines := v.drawList(left, height)
		for i, line := range v.conversation.draw(width-left, height) {
			lines[i] += line
		}
		return lines
	case isOpen:
		return v.conversation.draw(width, height)
	}
	lines := v.drawList(width, max(min(len(v.threads), height/3), 1)+boxRows)
	return append(lines, v.conversation.draw(width, height-len(lines))...)
}

func (v *threadsView) drawList(width, height int) []string {
	lines := v.list.draw(width-boxColumns, height-boxRows, func(i int) string {
		return threadRow(v.threads[i], width-boxColumns-markWidth)
	})
	switch {
	case v.err != nil:
		lines = paragraph(alarm, v.err.Error(), width-boxColumns)
	case v.messages == nil || len(lines) > 0:
	case v.query+v.agent != "":
		lines = []string{"No message matches."}
	default:
		lines = []string{"No messages yet. Select an agent in the first view, and press s."}
	}
	title := paint(bold, "Threads") + when(v.agent != "", " of "+paint(accent, oneLine(v.agent)))
	title += when(v.query != "", " with "+paint(accent, oneLine(v.query)))
	return box(dim, title, v.list.position(), lines, width, height)
}

// threadRow draws a thread's row. Its sign is that of an open message, else of a failed one, else of the last.
func threadRow(thread []message, width int) string {
	first := thread[0]
	last := thread[len(thread)-1]
	representative := last
	if at := slices.IndexFunc(thread, canCancel); at >= 0 {
		representative = thread[at]
	} else if at := slices.IndexFunc(thread, hasFailed); at >= 0 {
		representative = thread[at]
	}
	style, sign := statusStyle(representative.Status)
	left := paint(style, sign) + " " + paint(bold, oneLine(first.To)) + " " + oneLine(first.Text)
	return justify(left, paint(dim, when(len(thread) > 1, fmt.Sprintf(" (%d)", len(thread)))+" "+shortTime(last.Updated)), width)
}
