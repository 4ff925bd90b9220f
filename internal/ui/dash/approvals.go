package dash

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/api"
	"crux/internal/ui/format"
)

// selectedRequest returns what the selected agent asks, if the current view shows requests.
func (m *model) selectedRequest() api.Approval {
	return m.requestOf(when(m.current != m.threadsView && m.current != m.tasksView, m.current.selectedAgent()))
}

func (m *model) requestOf(name string) api.Approval {
	if at := slices.IndexFunc(m.approvals, func(a api.Approval) bool { return a.Agent == name }); at >= 0 {
		return m.approvals[at]
	}
	return api.Approval{}
}

func (m *model) approve() {
	request, ok := m.requestToAnswer("approve")
	switch {
	case !ok:
	case m.fullyReadRequest == requestKey(request):
		callAndReport(m, api.Approve, api.MessageRequest{ID: request.ID}, "Approved for "+request.Agent+": "+request.Summary)
	case m.current != m.approvalsView: // nobody should approve half a command
		m.current = m.approvalsView
		m.approvalsView.list.selectedID = request.ID
		m.warn("Not approved yet: read all of it first.")
	default:
		m.warn("Not approved yet: read to its end first, with space.")
	}
}

func (m *model) deny() {
	if request, ok := m.requestToAnswer("deny"); ok {
		callAndReport(m, api.Deny, api.MessageRequest{ID: request.ID}, "Denied for "+request.Agent+": "+request.Summary)
	}
}

// requestToAnswer returns the request on screen, or tells the person why it cannot have an answer.
func (m *model) requestToAnswer(answer string) (request api.Approval, ok bool) {
	request = m.selectedRequest()
	switch {
	case request.ID == "":
		m.warn("There is no request here to %s.", answer)
	case request.Away != "":
		m.warn("It can be answered once node %s is back.", request.Away)
	case !slices.Contains(request.Answers, answer):
		m.warn("crux cannot %s this. Press enter to answer in %s's pane.", answer, request.Agent)
	default:
		return request, true
	}
	return request, false
}

// approvalsView is the queue of requests, the oldest first, above the whole text of one
// and the pane that it comes from.
type approvalsView struct {
	m    *model
	list list
	// text is the window on the request whose id is shown.
	text    scroll
	shownID string
	pane    livePane
}

func (v *approvalsView) title() string {
	return "Approvals" + when(len(v.m.approvals) > 0, fmt.Sprintf(" (%d)", len(v.m.approvals)))
}

func (v *approvalsView) selectedAgent() string {
	if at := v.list.index(); at >= 0 {
		return v.m.approvals[at].Agent
	}
	return ""
}

func (v *approvalsView) keys() []binding { return append(v.list.keys("request"), v.text.keys()...) }

func (v *approvalsView) sync() {
	v.list.ids = nil
	for _, request := range v.m.approvals {
		v.list.ids = append(v.list.ids, request.ID)
	}
	if v.list.index() < 0 {
		v.list.move(0)
	}
	if v.shownID != v.list.selectedID {
		v.shownID = v.list.selectedID
		v.text = scroll{}
	}
	if agent, ok := v.m.agent(v.selectedAgent()); ok {
		v.pane.follow(v.m, agent)
	}
}

func (v *approvalsView) draw(width, height int) []string {
	requests := v.m.approvals
	if len(requests) == 0 {
		return box(dim, paint(bold, "Approvals"), "", []string{"No agent is asking anything."}, width, height)
	}
	name := 0
	for _, request := range requests {
		name = min(max(name, ansi.StringWidth(oneLine(request.Agent))), width/4)
	}
	rows := v.list.draw(width-boxColumns, min(len(requests), height/4), func(i int) string {
		return fmt.Sprintf("%s  %3s  %s", fit(paint(bold, oneLine(requests[i].Agent)), name), format.Age(requests[i].Since), oneLine(requests[i].Summary))
	})
	lines := box(dim, paint(bold, "Approvals"), v.list.position(), rows, width, len(rows)+boxRows)

	request := requests[v.list.index()]
	height -= len(lines)
	text := v.text.draw(paragraph("", request.Summary, width-boxColumns), height-boxRows)
	if v.text.linesBelow() == 0 {
		v.m.fullyReadRequest = requestKey(request)
	}
	title := paint(bold, oneLine(request.Agent)+" asks") + paint(dim, " · "+oneLine(request.ID)) +
		when(len(request.Answers) == 0, paint(amber, " · answer in its pane"))
	return slices.Concat(lines, box(amber, title, v.text.position(), text, width, len(text)+boxRows), v.pane.draw(width, height-len(text)-boxRows))
}
