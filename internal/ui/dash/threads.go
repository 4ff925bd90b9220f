package dash

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/pkg/types"
)

type message = types.Message

// page is how many more messages are listed each time the selection reaches the end.
const page = 300

// threadsView lists the threads of the newest messages, beside one as a conversation.
type threadsView struct {
	m *model
	// words and agent narrow the list, which reaches back over so many more pages.
	words, agent string
	pages        int
	// found is nil until the list has come, and threads holds the latest first.
	found   []message
	threads [][]message
	err     error
	list    list
	talk    conversation
}

func (v *threadsView) title() string { return "Threads" }

func (v *threadsView) subject() string {
	if picked, ok := v.talk.picked(); ok {
		return cmp.Or(picked.Agent, picked.To)
	}
	return ""
}

func (v *threadsView) keys() []binding {
	_, open := v.talk.picked()
	if open {
		return v.talk.keys(v.m)
	}
	return slices.Concat(v.list.keys("thread"), v.list.pageKeys(), []binding{
		{"enter l", "open it, to pick a message", when(len(v.threads) > 0, "open"), v.talk.open},
		{"right", "", "", v.talk.open},
		{"r", "retry its last failure", when(slices.ContainsFunc(v.talk.messages, canRetry), "retry"), func() { v.offer("Retry", canRetry, v.m.retry) }},
		{"c", "cancel its open message", when(slices.ContainsFunc(v.talk.messages, canCancel), "cancel"), func() { v.offer("Cancel", canCancel, v.m.cancel) }},
		{"esc", "show all again", when(v.words+v.agent != "", "all threads"), func() { v.narrow("", "") }},
	})
}

// offer names the message first, since none is selected and the thread may have moved on.
func (v *threadsView) offer(verb string, fits func(message) bool, do func(message)) {
	for _, one := range slices.Backward(v.talk.messages) {
		if fits(one) {
			v.m.confirm(fmt.Sprintf("%s %s to %s, “%.60s”?", verb, one.ID, one.To, oneLine(one.Text)), func() { do(one) })
			return
		}
	}
	v.m.warn("%s what? No message in this thread allows it.", verb)
}

func (v *threadsView) search() {
	v.m.current = v
	v.talk.list.picked = ""
	v.m.prompt("Search messages", v.words, func(words string) { v.narrow(words, v.agent) })
}

func (v *threadsView) showAgent(agent api.Agent) {
	v.m.current = v
	v.talk.list.picked = ""
	v.narrow("", agent.Name)
}

func (v *threadsView) narrow(words, agent string) {
	if words != v.words || agent != v.agent {
		*v = threadsView{m: v.m, words: words, agent: agent}
	}
}

func (v *threadsView) sync() {
	if len(v.found) == page*(v.pages+1) && v.list.at() == len(v.threads)-1 {
		v.pages++
	}
	v.m.followMessages("threads", types.MessageFilter{Search: v.words, Agent: v.agent, Last: page * (v.pages + 1), Clip: 200}, v.show)
	if v.list.picked != "" {
		v.talk.follow(v.m, v.list.picked)
	}
}

func (v *threadsView) show(found []message, err error) {
	v.found = append([]message{}, found...)
	v.err = err
	v.threads = nil
	v.list.ids = nil
	rows := map[string]int{}
	for _, one := range slices.Backward(found) {
		row, seen := rows[one.Thread]
		if !seen {
			row = len(v.threads)
			rows[one.Thread] = len(v.threads)
			v.threads = append(v.threads, nil)
			v.list.ids = append(v.list.ids, one.Thread)
		}
		v.threads[row] = slices.Insert(v.threads[row], 0, one)
	}
	if v.list.picked == "" {
		v.list.move(0)
	}
}

func (v *threadsView) draw(width, height int) []string {
	_, open := v.talk.picked()
	switch {
	case v.list.picked == "":
		return v.index(width, height)
	case width >= 110:
		left := min(width*2/5, 70)
		lines := v.index(left, height)
		for i, line := range v.talk.draw(width-left, height) {
			lines[i] += line
		}
		return lines
	case open:
		return v.talk.draw(width, height)
	}
	lines := v.index(width, max(min(len(v.threads), height/3), 1)+boxRows)
	return append(lines, v.talk.draw(width, height-len(lines))...)
}

func (v *threadsView) index(width, height int) []string {
	lines := v.list.draw(width-boxColumns, height-boxRows, func(i int) string {
		return threadRow(v.threads[i], width-boxColumns-markWidth)
	})
	switch {
	case v.err != nil:
		lines = paragraph(alarm, v.err.Error(), width-boxColumns)
	case v.found == nil || len(lines) > 0:
	case v.words+v.agent != "":
		lines = []string{"No message matches."}
	default:
		lines = []string{"No messages yet. Select an agent in the first view, and press s."}
	}
	title := paint(bold, "Threads") + when(v.agent != "", " of "+paint(accent, oneLine(v.agent))) + when(v.words != "", " with "+paint(accent, oneLine(v.words)))
	return box(dim, title, v.list.place(), lines, width, height)
}

// threadRow bears the sign of a message that is open, else of one that failed, else of the last.
func threadRow(thread []message, width int) string {
	first := thread[0]
	last := thread[len(thread)-1]
	telling := last
	if at := slices.IndexFunc(thread, canCancel); at >= 0 {
		telling = thread[at]
	} else if at := slices.IndexFunc(thread, hasFailed); at >= 0 {
		telling = thread[at]
	}
	style, sign := statusLook(telling.Status)
	left := paint(style, sign) + " " + paint(bold, oneLine(first.To)) + " " + oneLine(first.Text)
	return spread(left, paint(dim, when(len(thread) > 1, fmt.Sprintf(" (%d)", len(thread)))+" "+moment(last.Updated)), width)
}
