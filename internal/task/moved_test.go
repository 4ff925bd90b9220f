package task

import (
	"crux/pkg/types"
)

func (h *harness) Node(name string) Node { return h.nodes[name] }

func init() {
	// moved AGENT [NODE] places an agent on a node, or on the hub. It keeps running on its old node.
	transcriptSteps["moved"] = func(s *session, a args) {
		agent := s.member(a.word(0))
		if s.nodes == nil {
			s.nodes = map[string]Node{}
		}
		if agent.Node != "" {
			old := s.nodes[agent.Node]
			old.Agents = append(old.Agents, agent.Name)
			s.nodes[agent.Node] = old
		}
		agent.Node = a.word(1)
		*agent = Member{AgentConfig: agent.AgentConfig, IsIdle: true, IsConversationNew: true}
	}
	// away NODE
	transcriptSteps["away"] = func(s *session, a args) {
		s.nodes[a.word(0)] = Node{IsAway: true, Agents: s.nodes[a.word(0)].Agents}
	}
	// stopped NODE says that it is online, and has stopped the agents that have left it.
	transcriptSteps["stopped"] = func(s *session, a args) { s.nodes[a.word(0)] = Node{} }
	// needs_node ID has a task's job report that it waits for its node.
	transcriptSteps["needs_node"] = func(s *session, a args) {
		wait := &types.WaitsFor{Cause: types.WaitNode, Text: "it waits, as its node is offline"}
		s.endJob(a.word(0), s.byID[a.word(0)].Progress.Step, Result{isInterim: true, waitsFor: wait})
	}
	// left_out ID
	transcriptSteps["left_out"] = func(s *session, a args) { s.printf("left out: %s", listLeftOut(s.byID[a.word(0)].LeftOut)) }
	// reserved AGENT prints why its queue is held.
	transcriptSteps["reserved"] = func(s *session, a args) { s.printf("reserved: %s", s.ReservedReason(a.word(0))) }
}
