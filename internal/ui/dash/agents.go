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
	// zoomed gives the pane the table's room.
	zoomed bool
}

func (v *agentsView) title() string { return "Agents" }

func (v *agentsView) subject() string { return when(v.list.at() >= 0, v.list.picked) }

func (v *agentsView) keys() []binding {
	return slices.Concat(v.list.keys("agent"), v.list.pageKeys(), []binding{
		{"n", "next one that needs you", "", v.nextInNeed},
		{"z", "zoom its pane, and back", when(v.zoomed, "unzoom"), func() { v.zoomed = !v.zoomed }},
		{"f", "filter: name, role, state, node", "", func() { v.m.prompt("Filter agents", v.filter, v.narrow) }},
		{"esc", "show all again", when(v.filter != "", "all agents"), func() {
			v.filter = ""
			v.zoomed = false
		}},
	})
}

func (v *agentsView) narrow(words string) {
	v.filter = words
	v.arrange()
	if v.list.at() < 0 {
		v.list.picked = ""
	}
}

func (v *agentsView) nextInNeed() {
	if next := v.list.at() + 1; next < len(v.agents) && v.agents[next].NeedsPerson {
		v.list.move(1)
	} else if len(v.agents) > 0 && v.agents[0].NeedsPerson {
		v.list.picked = v.agents[0].Name
	} else {
		v.m.tell("No agent here needs you.")
	}
}

// arrange puts those who need a person first, and the roles in the team file's order.
func (v *agentsView) arrange() {
	rank := map[string]int{}
	v.agents = nil
	v.list.ids = nil
	for i, agent := range v.m.team.Agents {
		rank[agent.Role] = cmp.Or(rank[agent.Role], i+1)
		facts := strings.ToLower(agent.Name + " " + agent.Role + " " + string(agent.State) + " " + agent.Node)
		if !slices.ContainsFunc(strings.Fields(strings.ToLower(v.filter)), func(word string) bool { return !strings.Contains(facts, word) }) {
			v.agents = append(v.agents, agent)
		}
	}
	place := func(agent api.Agent) int {
		if agent.NeedsPerson {
			return rank[agent.Role] - len(v.m.team.Agents)
		}
		return rank[agent.Role]
	}
	slices.SortStableFunc(v.agents, func(a, b api.Agent) int { return place(a) - place(b) })
	for _, agent := range v.agents {
		v.list.ids = append(v.list.ids, agent.Name)
	}
}

func (v *agentsView) sync() {
	// If the selected agent leaves, none takes its place: a key on its way was not for that one.
	v.arrange()
	if v.list.picked == "" {
		v.list.move(0)
	}
	if at := v.list.at(); at >= 0 {
		v.pane.follow(v.m, v.agents[at])
	}
}

func (v *agentsView) draw(width, height int) (lines []string) {
	if !v.zoomed {
		nodes := nodeLines(v.m.team.Nodes, width, height/6)
		room := height - len(nodes)
		rows := max(min(len(v.agents), max((room-3)/2, 3), room-3), 1)
		lines = append(v.table(width, rows+1+boxRows), nodes...)
	}
	at := v.list.at()
	if at < 0 {
		return append(lines, when(len(v.agents) > 0, paint(dim, " "+oneLine(v.list.picked)+" is no longer listed. Select an agent with ↑ and ↓.")))
	}
	agent := v.agents[at]
	lines = append(lines, rule(dim, paint(bold, oneLine(agent.Name))+" "+stateCell(agent)+paint(amber, when(agent.Paused, ", paused")), paint(dim, about(agent)), width))
	lines = append(lines, v.reason(agent, width, height-len(lines))...)
	return append(lines, v.pane.draw(width, height-len(lines))...)
}

// reason spells out what the agent asks or waits for, for which its row has no room.
func (v *agentsView) reason(agent api.Agent, width, height int) []string {
	text := reasonText(agent.WaitsFor, agent.Detail)
	style := amber
	request := v.m.request()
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
		v.m.read = wording(request)
	}
	for i, line := range lines {
		lines[i] = " " + line
	}
	return append(lines, rule(dim, paint(accent, oneLine(nextStep(agent.WaitsFor))), "", width))
}

func (v *agentsView) table(width, height int) []string {
	name := len("AGENT")
	role := len("ROLE")
	node := len("NODE")
	state := ansi.StringWidth("? blocked")
	for _, agent := range v.agents {
		name, role = max(name, ansi.StringWidth(oneLine(agent.Name))), max(role, ansi.StringWidth(oneLine(agent.Role)))
		node, state = max(node, ansi.StringWidth(oneLine(agent.Node))), max(state, ansi.StringWidth(stateCell(agent)))
	}
	name = min(name, max(width/5, 8))
	role = min(role, width/6)
	node = min(node, width/8)
	placed := len(v.m.team.Nodes) > 0 && width >= 60
	gap := when(width >= 100, " ") + " "
	row := func(cells ...string) string {
		return fit(cells[0], name) + gap + when(width >= 60, fit(cells[1], role)+gap) + when(placed, fit(cells[2], node)+gap) + fit(cells[3], state) + gap +
			fmt.Sprintf("%3s%s%5s%s%6s  ", cells[4], gap, cells[5], gap, cells[6]) + cells[7]
	}
	lines := v.list.draw(width-boxColumns, height-1-boxRows, func(i int) string {
		agent := v.agents[i]
		who := paint(bold, oneLine(agent.Name))
		why := oneLine(cmp.Or(v.m.requestOf(agent.Name).Summary, reasonText(agent.WaitsFor, agent.Detail)))
		if agent.NeedsPerson {
			who, why = paint(alarm, oneLine(agent.Name)), paint(red, "! "+why)
		}
		return row(who, oneLine(agent.Role), cmp.Or(oneLine(agent.Node), "-"), stateCell(agent), format.Age(agent.Since), format.Amount(int64(agent.Queued)), format.Amount(v.m.tokens[agent.Name]), why)
	})
	switch {
	case len(v.m.team.Agents) == 0:
		lines = []string{"No agents yet: add some to .crux/config.yaml and run `crux reload`."}
	case len(lines) == 0:
		lines = []string{"No agent matches."}
	}
	heading := paint(dim, "  "+row("AGENT", "ROLE", "NODE", "STATE", "FOR", "QUEUE", "TOKENS", "WAITS FOR"))
	title := paint(bold, "Agents") + when(v.filter != "", " matching "+paint(accent, oneLine(v.filter)))
	return box(dim, title, v.list.place(), append([]string{heading}, lines...), width, height)
}

func stateCell(agent api.Agent) string {
	style, sign := stateLook(agent.State)
	return paint(style, sign+" "+oneLine(string(agent.State)))
}

// about is what is good to know of the selected agent, beyond its row.
func about(agent api.Agent) string {
	facts := oneLine(agent.Plugin) + when(agent.Node != "", " · node "+oneLine(agent.Node)) + when(agent.Message != "", " · on "+agent.Message)
	if context := agent.Context; context.Tokens > 0 {
		facts += " · context " + format.Amount(context.Tokens) + when(context.Window > 0, " of "+format.Amount(context.Window))
	}
	return facts + when(agent.Restarts > 0, fmt.Sprintf(" · restarted %d×", agent.Restarts))
}
