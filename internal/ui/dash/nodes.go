package dash

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/api"
	"crux/pkg/types"
)

// drawNodes gives each node a line, as far as there is room. Those that are not online come first.
func drawNodes(nodes []api.Node, width, room int) (lines []string) {
	sortKey := func(node api.Node) int {
		if node.State == api.NodeOnline {
			return 1
		}
		return 0
	}
	nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b api.Node) int { return sortKey(a) - sortKey(b) })
	var hidden []api.Node
	room = max(room, 2)
	if len(nodes) > room {
		hidden = nodes[room-1:]
		nodes = nodes[:room-1]
	}
	var name, state, version int // the widths of the columns
	for _, node := range nodes {
		name = max(name, ansi.StringWidth(oneLine(node.Name)))
		state = max(state, ansi.StringWidth(nodeState(node)))
		version = max(version, ansi.StringWidth(nodeVersion(node)))
	}
	for _, node := range nodes {
		agents := types.Count(len(node.Agents), "agent")
		lines = append(lines, fit(strings.Join([]string{
			paint(dim, " node ") + fit(paint(bold, oneLine(node.Name)), min(name, width/5)), fit(nodeState(node), state),
			fit(paint(dim, nodeVersion(node)), min(version, width/4)), fit(agents, len("99 agents")), paint(dim, oneLine(node.Detail)),
		}, "  "), width))
	}
	if len(hidden) > 0 {
		rest := fmt.Sprintf(" and %d more nodes, %d online; `crux node list` has all", len(hidden), countOnline(hidden))
		lines = append(lines, paint(dim, rest))
	}
	return lines
}

func nodeVersion(node api.Node) string {
	return when(node.Version != "", "crux "+oneLine(node.Version))
}

func nodeState(node api.Node) string {
	style := alarm
	sign := "✗"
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
