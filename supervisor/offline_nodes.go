package supervisor

import (
	"fmt"
	"os"
	"strings"

	"crux/internal/api"
	"crux/internal/cluster/hub"
	"crux/internal/project"
	"crux/internal/redact"
	"crux/internal/router"
	"crux/internal/runner"
	"crux/pkg/types"
)

// This file has what waits for a node that is out of reach.

// Unreached returns the nodes on which agents of a team that has no supervisor may still
// be running, and what those agents last asked.
func Unreached(p project.Project) (nodes []api.Node, approvals []api.Approval, err error) {
	running, err := hub.LoadRunning(p)
	for _, name := range running.Nodes() {
		node := api.Node{Name: name, State: api.NodeOffline, Agents: running.Agents(name), Allow: []string{}}
		node.Detail = fmt.Sprintf("node %s is out of reach, where %s may still be running", name, strings.Join(node.Agents, ", "))
		for _, agent := range node.Agents {
			if request := running[name][agent]; request.ID != "" {
				request.Summary = types.Visible(redact.Command(request.Summary, os.Environ()))
				approval := approvalOf(agent, request)
				approval.Away = name
				approvals = append(approvals, approval)
				node.Requests++
			}
		}
		nodes = append(nodes, node)
	}
	return nodes, approvals, err
}

// nodes describes the team's nodes, with what waits for those that are out of reach.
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
		node.Messages = s.router.WaitingFor(node.Name)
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

func (s *supervisor) recall(recall router.Recall) {
	if s.hub != nil {
		s.hub.Recall(recall.Node, recall.Job)
		return
	}
	report := recall.Job.Abandoned("the team has no hub any more, and so cannot hear node " + recall.Node)
	go s.reportRecalled(recall.Job.Message.Agent, report)
}

// reportRecalled runs outside the loop.
func (s *supervisor) reportRecalled(agent string, report runner.Report) {
	s.post(step{retry: true, stage: func() {
		report.Error = redact.Text(report.Error, s.environ)
		s.router.Report(agent, report)
	}})
}

// checkStillOnline fails a command whose node was lost before it could say that it had the order.
func (s *supervisor) checkStillOnline(described api.Agent, err error) (api.Agent, error) {
	if err != nil || described.Node == "" {
		return described, err
	}
	if _, err := s.linkTo(described.Node); err != nil {
		return described, fmt.Errorf("%s: %w, and may not have got that", described.Name, err)
	}
	return described, nil
}
