package supervisor

import (
	"context"
	"fmt"
	"os"
	"strings"

	"crux/internal/api"
	"crux/internal/cluster/hub"
	"crux/internal/project"
	"crux/internal/redact"
	"crux/internal/router"
	"crux/internal/runner"
	"crux/internal/task"
	"crux/pkg/types"
)

// OfflineNodes is for a team with no supervisor. It returns the nodes on which agents may
// still be running, and the requests that those agents last made.
func OfflineNodes(p project.Project) (nodes []api.Node, approvals []api.Approval, err error) {
	running, err := hub.LoadRunning(p)
	for _, name := range running.Nodes() {
		node := api.Node{Name: name, State: api.NodeOffline, Agents: running.Agents(name), Allow: []string{}}
		node.Detail = fmt.Sprintf("node %s is offline, and %s may still be running there", name, strings.Join(node.Agents, ", "))
		for _, agent := range node.Agents {
			if request := running[name][agent]; request.ID != "" {
				request.Summary = types.EscapeHidden(redact.Command(request.Summary, os.Environ()))
				approval := approvalOf(agent, request)
				approval.OfflineNode = name
				approvals = append(approvals, approval)
				node.Requests++
			}
		}
		nodes = append(nodes, node)
	}
	return nodes, approvals, err
}

// nodes describes the team's nodes, and counts what waits for the offline ones.
func (s *supervisor) nodes() []api.Node {
	if s.hub == nil {
		return []api.Node{}
	}
	nodes := s.hub.Nodes()
	for i := range nodes {
		node := &nodes[i]
		if node.State != api.NodeOffline {
			continue
		}
		node.Messages = s.router.CountWaitingFor(node.Name)
		for _, a := range s.agents {
			if a.spec.Agent.Node == node.Name && a.status.Request.ID != "" {
				node.Requests++
			}
		}
		if node.Messages+node.Requests > 0 {
			node.Detail += fmt.Sprintf("; waiting for it: messages %d, requests %d", node.Messages, node.Requests)
		}
	}
	return nodes
}

// Node implements task.Team.
func (t *tasks) Node(name string) task.Node {
	if name == "" {
		return task.Node{}
	}
	if t.s.hub == nil {
		return task.Node{IsAway: true}
	}
	peer := t.s.hub.Peer(name)
	return task.Node{IsAway: peer.IsAway(), Agents: peer.Running()}
}

// recall takes a job back from a node.
func (s *supervisor) recall(recall router.Recall) {
	if s.hub != nil {
		s.hub.Recall(recall.Node, recall.Job)
		return
	}
	report := recall.Job.AbandonedReport("the team no longer has a hub, so it cannot reach node " + recall.Node)
	go s.reportRecalled(recall.Job.Message.Agent, report)
}

// reportRecalled gives the router the final report on a recalled job. It runs outside the loop.
func (s *supervisor) reportRecalled(agent string, report runner.Report) {
	s.post(step{retry: true, stage: func() {
		report.Error = redact.Text(report.Error, s.environ)
		s.router.Report(agent, report)
	}})
}

// checkOnline fails if a node is offline. The node "" is this machine.
func (s *supervisor) checkOnline(node string) error {
	if node == "" {
		return nil
	}
	_, err := s.linkTo(node)
	return err
}

// orderAgent is onAgent for an order that is meant for the agent's present turn, and so
// cannot wait for an offline node. It also fails if the node goes offline before it confirms the order.
func (s *supervisor) orderAgent(ctx context.Context, name string, verb router.Verb) (api.Agent, error) {
	described, err := s.onAgent(ctx, name, func(a *agent) error {
		if err := s.checkOnline(a.spec.Agent.Node); err != nil {
			return fmt.Errorf("%s: %w", a.spec.Agent.Name, err)
		}
		s.router.Order(a.spec.Agent.Name, verb)
		return nil
	})
	if err != nil {
		return described, err
	}
	if err := s.checkOnline(described.Node); err != nil {
		return described, fmt.Errorf("%s: %w, and may not have received the command", described.Name, err)
	}
	return described, nil
}
