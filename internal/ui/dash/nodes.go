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

// drawNodes gives each node a line, as far as there is room. Those out of reach come first.
func drawNodes(nodes []api.Node, width, room int) (lines []string) {
	nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b api.Node) int {
		return cmp.Compare(when(a.State == api.NodeOnline, "last"), when(b.State == api.NodeOnline, "last"))
	})
	var hidden []api.Node
	room = max(room, 2)
	if len(nodes) > room {
		nodes, hidden = nodes[:room-1], nodes[room-1:]
	}
	var name, state, version int
	for _, node := range nodes {
		name, state = max(name, ansi.StringWidth(oneLine(node.Name))), max(state, ansi.StringWidth(nodeState(node)))
		version = max(version, ansi.StringWidth(nodeVersion(node)))
	}
	for _, node := range nodes {
		agents := format.Count(len(node.Agents), "agent")
		lines = append(lines, fit(strings.Join([]string{
			paint(dim, " node ") + fit(paint(bold, oneLine(node.Name)), min(name, width/5)), fit(nodeState(node), state),
			fit(paint(dim, nodeVersion(node)), min(version, width/4)), fit(agents, len("99 agents")), paint(dim, oneLine(node.Detail)),
		}, "  "), width))
	}
	if len(hidden) > 0 {
		lines = append(lines, paint(dim, fmt.Sprintf(" and %d more nodes, %d online; `crux node list` has all", len(hidden), countOnline(hidden))))
	}
	return lines
}

func nodeVersion(node api.Node) string {
	return when(node.Version != "", "crux "+oneLine(node.Version))
}

func nodeState(node api.Node) string {
	style, sign := alarm, "✗"
	switch node.State {
	case api.NodeOnline:
		style = green
		sign = "○"
	case api.NodeInvited:
		style = amber
		sign = "◌"
	case api.NodeUnknown:
		sign = "?"
	}
	return paint(style, sign+" "+oneLine(string(node.State)))
}

func countOnline(nodes []api.Node) (count int) {
	for _, node := range nodes {
		if node.State == api.NodeOnline {
			count++
		}
	}
	return count
}
