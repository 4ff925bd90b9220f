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
	if !m.showsPane() {
		return api.Approval{}
	}
	return m.requestOf(m.current.selectedAgent())
}

// showsPane reports whether the current view shows the selected agent's pane and request.
func (m *model) showsPane() bool { return m.current != m.threadsView && m.current != m.tasksView }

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

// requestToAnswer returns the selected request. If that cannot take the answer, it shows why and returns false.
func (m *model) requestToAnswer(answer string) (request api.Approval, ok bool) {
	request = m.selectedRequest()
	switch {
	case request.ID == "":
		m.warn("There is no request here to %s.", answer)
	case request.OfflineNode != "":
		m.warn("It can be answered once node %s is back.", request.OfflineNode)
	case !slices.Contains(request.Answers, answer):
		m.warn("crux cannot %s this. Press enter to answer in %s's pane.", answer, request.Agent)
	default:
		return request, true
	}
	return request, false
}

// approvalsView lists the requests, oldest first, above the selected one's text and its agent's pane.
type approvalsView struct {
	m    *model
	list list
	// text is the scroll position in the request that has the id shownID.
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
	nameWidth := 0
	for _, request := range requests {
		nameWidth = min(max(nameWidth, ansi.StringWidth(oneLine(request.Agent))), width/4)
	}
	rows := v.list.draw(width-boxColumns, min(len(requests), height/4), func(i int) string {
		agent := fit(paint(bold, oneLine(requests[i].Agent)), nameWidth)
		return fmt.Sprintf("%s  %3s  %s", agent, format.Age(requests[i].Since), oneLine(requests[i].Summary))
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
	lines = append(lines, box(amber, title, v.text.position(), text, width, len(text)+boxRows)...)
	return append(lines, v.pane.draw(width, height-len(text)-boxRows)...)
}
