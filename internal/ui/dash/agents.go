package dash

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/api"
	"crux/internal/ui/format"
)

// agentsView is the team's table, above the selected agent's pane.
type agentsView struct {
	m      *model
	filter string
	agents []api.Agent
	list   list
	pane   livePane
	// isZoomed hides the table, so that the pane fills the view.
	isZoomed bool
}

func (v *agentsView) title() string { return "Agents" }

func (v *agentsView) selectedAgent() string { return when(v.list.index() >= 0, v.list.selectedID) }

func (v *agentsView) keys() []binding {
	return slices.Concat(v.list.keys("agent"), v.list.pageKeys(), []binding{
		{"n", "next one that needs you", "", v.selectNextNeedingPerson},
		{"z", "zoom its pane, and back", when(v.isZoomed, "unzoom"), func() { v.isZoomed = !v.isZoomed }},
		{"f", "filter: name, role, state, node", "", func() { v.m.openFilterPrompt("Filter agents", v.filter, v.setFilter) }},
		{"esc", "show all again", when(v.filter != "", "all agents"), func() {
			v.filter = ""
			v.isZoomed = false
		}},
	})
}

func (v *agentsView) setFilter(words string) {
	v.filter = words
	v.filterAndSort()
	if v.list.index() < 0 {
		v.list.selectedID = ""
	}
}

func (v *agentsView) selectNextNeedingPerson() {
	if next := v.list.index() + 1; next < len(v.agents) && v.agents[next].NeedsPerson {
		v.list.move(1)
	} else if len(v.agents) > 0 && v.agents[0].NeedsPerson {
		v.list.selectedID = v.agents[0].Name
	} else {
		v.m.inform("No agent here needs you.")
	}
}

// filterAndSort lists the agents that match the filter: first those that need a person, and then by role, in the
// team file's order.
func (v *agentsView) filterAndSort() {
	rank := map[string]int{}
	v.agents = nil
	v.list.ids = nil
	for i, agent := range v.m.team.Agents {
		rank[agent.Role] = cmp.Or(rank[agent.Role], i+1)
		if matchesFilter(agent, v.filter) {
			v.agents = append(v.agents, agent)
		}
	}
	sortKey := func(agent api.Agent) int {
		if agent.NeedsPerson {
			return rank[agent.Role] - len(v.m.team.Agents)
		}
		return rank[agent.Role]
	}
	slices.SortStableFunc(v.agents, func(a, b api.Agent) int { return sortKey(a) - sortKey(b) })
	for _, agent := range v.agents {
		v.list.ids = append(v.list.ids, agent.Name)
	}
}

// matchesFilter reports whether each word of a filter is in the agent's name, role, state or node.
func matchesFilter(agent api.Agent, filter string) bool {
	text := strings.ToLower(agent.Name + " " + agent.Role + " " + string(agent.State) + " " + agent.Node)
	for word := range strings.FieldsSeq(strings.ToLower(filter)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

func (v *agentsView) sync() {
	v.filterAndSort()
	// If the selected agent leaves, no other is selected in its place: the next key may be meant for the one that left.
	if v.list.selectedID == "" {
		v.list.move(0)
	}
	if at := v.list.index(); at >= 0 {
		v.pane.follow(v.m, v.agents[at])
	}
}

func (v *agentsView) draw(width, height int) (lines []string) {
	if !v.isZoomed {
		nodes := drawNodes(v.m.team.Nodes, width, height/6)
		room := height - len(nodes)
		rows := max(min(len(v.agents), max((room-3)/2, 3), room-3), 1)
		lines = append(v.drawTable(width, rows+1+boxRows), nodes...)
	}
	at := v.list.index()
	if at < 0 {
		gone := " " + oneLine(v.list.selectedID) + " is no longer listed. Select an agent with ↑ and ↓."
		return append(lines, when(len(v.agents) > 0, paint(dim, gone)))
	}
	agent := v.agents[at]
	title := paint(bold, oneLine(agent.Name)) + " " + stateCell(agent) + paint(amber, when(agent.Paused, ", paused"))
	lines = append(lines, rule(dim, title, paint(dim, agentFacts(agent)), width))
	lines = append(lines, v.drawReason(agent, width, height-len(lines))...)
	return append(lines, v.pane.draw(width, height-len(lines))...)
}

// drawReason shows in full what the agent asks or waits for, with the key that ends the wait.
func (v *agentsView) drawReason(agent api.Agent, width, height int) []string {
	text := reasonText(agent.WaitsFor, agent.Detail)
	style := amber
	request := v.m.selectedRequest()
	if request.ID != "" {
		text = "Asks" + when(len(request.Answers) == 0, " in its pane") + ": " + request.Summary
	}
	if agent.NeedsPerson {
		style = alarm
	}
	if text == "" {
		return nil
	}
	lines := paragraph(style, text, width-2)
	room := max(height/2, 1)
	if len(lines) > room {
		lines = append(lines[:room-1], paint(dim, "…"+when(request.ID != "", " press a to read all of it")))
	} else if height > len(lines) {
		v.m.fullyReadRequest = requestKey(request)
	}
	for i, line := range lines {
		lines[i] = " " + line
	}
	return append(lines, rule(dim, paint(accent, oneLine(nextStep(agent.WaitsFor))), "", width))
}

func (v *agentsView) drawTable(width, height int) []string {
	// The widths of the columns.
	name := len("AGENT")
	role := len("ROLE")
	node := len("NODE")
	state := ansi.StringWidth("? blocked")
	for _, agent := range v.agents {
		name = max(name, ansi.StringWidth(oneLine(agent.Name)))
		role = max(role, ansi.StringWidth(oneLine(agent.Role)))
		node = max(node, ansi.StringWidth(oneLine(agent.Node)))
		state = max(state, ansi.StringWidth(stateCell(agent)))
	}
	name = min(name, max(width/5, 8))
	role = min(role, width/6)
	node = min(node, width/8)
	showsNodes := len(v.m.team.Nodes) > 0 && width >= 60
	gap := when(width >= 100, " ") + " "
	row := func(cells ...string) string {
		return fit(cells[0], name) + gap + when(width >= 60, fit(cells[1], role)+gap) +
			when(showsNodes, fit(cells[2], node)+gap) + fit(cells[3], state) + gap +
			fmt.Sprintf("%3s%s%5s%s%6s  ", cells[4], gap, cells[5], gap, cells[6]) + cells[7]
	}
	lines := v.list.draw(width-boxColumns, height-1-boxRows, func(i int) string {
		agent := v.agents[i]
		who := paint(bold, oneLine(agent.Name))
		why := oneLine(cmp.Or(v.m.requestOf(agent.Name).Summary, reasonText(agent.WaitsFor, agent.Detail)))
		if agent.NeedsPerson {
			who = paint(alarm, oneLine(agent.Name))
			why = paint(red, "! "+why)
		}
		return row(who, oneLine(agent.Role), cmp.Or(oneLine(agent.Node), "-"), stateCell(agent),
			format.Age(agent.Since), format.Amount(int64(agent.Queued)), format.Amount(v.m.tokens[agent.Name]), why)
	})
	switch {
	case len(v.m.team.Agents) == 0:
		lines = []string{"No agents yet: add some to .crux/config.yaml and run `crux reload`."}
	case len(lines) == 0:
		lines = []string{"No agent matches."}
	}
	heading := paint(dim, "  "+row("AGENT", "ROLE", "NODE", "STATE", "FOR", "QUEUE", "TOKENS", "WAITS FOR"))
	title := paint(bold, "Agents") + when(v.filter != "", " matching "+paint(accent, oneLine(v.filter)))
	return box(dim, title, v.list.position(), append([]string{heading}, lines...), width, height)
}

func stateCell(agent api.Agent) string {
	style, sign := stateStyle(agent.State)
	return paint(style, sign+" "+oneLine(string(agent.State)))
}

// agentFacts returns the details of the selected agent that its row leaves out.
func agentFacts(agent api.Agent) string {
	facts := oneLine(agent.Plugin) + when(agent.Sandbox, " · confined") + when(agent.Node != "", " · node "+oneLine(agent.Node))
	facts += when(agent.Message != "", " · on "+agent.Message)
	if context := agent.Context; context.Tokens > 0 {
		facts += " · context " + format.Amount(context.Tokens) + when(context.Window > 0, " of "+format.Amount(context.Window))
	}
	return facts + when(agent.Restarts > 0, fmt.Sprintf(" · restarted %d×", agent.Restarts))
}
