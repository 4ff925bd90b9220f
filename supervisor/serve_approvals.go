package supervisor

import (
	"context"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/internal/runner"
	"crux/internal/runner/local"
	"crux/pkg/types"
)

func (s *supervisor) handleApprovals(server *api.Server) {
	api.Approvals.Handle(server, func(ctx context.Context, _ api.None) ([]api.Approval, error) {
		return read(ctx, s, func() ([]api.Approval, bool) { return s.approvals(), true })
	})
	api.Approve.Handle(server, s.answer(true))
	api.Deny.Handle(server, s.answer(false))
}

// approvals lists the requests of the blocked agents, oldest first.
func (s *supervisor) approvals() []api.Approval {
	approvals := []api.Approval{}
	for _, a := range s.agents {
		request := a.status.Request
		if request.ID == "" {
			continue
		}
		request.Summary = s.displayText(a, request.Summary)
		approval := approvalOf(a.spec.Agent.Name, request)
		if a.status.IsOffline {
			approval.OfflineNode = a.spec.Agent.Node
		}
		approvals = append(approvals, approval)
	}
	slices.SortStableFunc(approvals, func(a, b api.Approval) int { return a.Since.Compare(b.Since) })
	return approvals
}

func approvalOf(agent string, request runner.Request) api.Approval {
	approval := api.Approval{ID: request.ID, Agent: agent, Summary: request.Summary, Since: request.Since, Answers: []string{}}
	if request.CanApprove {
		approval.Answers = append(approval.Answers, "approve")
	}
	if request.CanDeny {
		approval.Answers = append(approval.Answers, "deny")
	}
	return approval
}

// answer returns the handler that approves or denies a request.
func (s *supervisor) answer(approve bool) func(context.Context, api.MessageRequest) (api.Approval, error) {
	return func(ctx context.Context, request api.MessageRequest) (approval api.Approval, err error) {
		var a *agent
		err = s.commit(func() error {
			for _, approval = range s.approvals() {
				if approval.ID == request.ID {
					a = s.find(approval.Agent)
					return nil
				}
			}
			return fmt.Errorf("no agent is asking %s now; `crux approvals` lists what is asked", request.ID)
		})
		if err != nil {
			return api.Approval{}, err
		}
		limited, cancel := context.WithTimeout(ctx, local.StopTimeout)
		defer cancel()
		if err := a.runner.Answer(limited, request.ID, approve); err != nil {
			return api.Approval{}, fmt.Errorf("%s: %w", request.ID, err)
		}
		_, err = s.awaitAgent(ctx, a) // so that the answer is in the event log when the command returns
		return approval, err
	}
}

func (s *supervisor) logAnswer(a *agent, answer runner.Answer) {
	event := types.Event{
		Kind: types.EventApproval, Agent: a.spec.Agent.Name, ID: answer.ID,
		Answer: "denied", By: answer.By, Detail: s.displayText(a, answer.Summary),
	}
	if job := s.router.Backlog(event.Agent).Job; job != nil {
		event.Message = job.Message.ID
	}
	event.Task = s.taskAffectedBy(a, event.Message)
	if answer.Approved {
		event.Answer = "approved"
	}
	s.router.Log(event)
}

// maxSubjectBytes is how much of a tool call's input the event log keeps.
const maxSubjectBytes = 500

func (s *supervisor) logToolUse(a *agent, use runner.ToolUse) {
	s.router.Log(types.Event{
		Kind: types.EventTool, Agent: a.spec.Agent.Name, ID: use.Message, Status: types.Status(use.Step),
		Tool: use.Tool, Call: use.Call, Detail: types.Truncate(s.displayText(a, use.Subject), maxSubjectBytes),
		Task: s.taskAffectedBy(a, use.Message),
	})
}

// taskAffectedBy is Board.TaskAffectedBy for a turn with this message, which may be "".
func (s *supervisor) taskAffectedBy(a *agent, message string) string {
	name := a.spec.Agent.Name
	if message == "" {
		return s.tasks.board.TaskAffectedBy(name, "")
	}
	if job := s.router.Backlog(name).Job; job != nil && job.Message.ID == message {
		return s.tasks.board.TaskAffectedBy(name, job.Message.Thread)
	}
	return ""
}
