package supervisor

import (
	"context"
	"errors"
	"fmt"

	"crux/internal/api"
	"crux/pkg/types"
)

// agentWait is one agent's wait for the message with that id to end.
type agentWait struct{ agent, id string }

// handleTeammates serves the calls by which agents work with each other.
func (s *supervisor) handleTeammates(server *api.Server) {
	api.Collect.Handle(server, func(ctx context.Context, request api.MessageRequest) (collected api.CollectResult, err error) {
		err = s.commit(func() (err error) {
			collected.Carrier, err = s.router.CollectReply(api.Caller(ctx), request.ID)
			return err
		})
		return collected, err
	})
	api.RecordDecision.Handle(server, func(ctx context.Context, request types.SendRequest) (m types.Message, err error) {
		request.From = api.Caller(ctx)
		err = s.commit(func() (err error) {
			m, err = s.router.RecordDecision(request)
			return err
		})
		return m, err
	})
	api.CurrentWork.Handle(server, func(ctx context.Context, _ api.None) (api.OpenWork, error) {
		return read(ctx, s, func() (api.OpenWork, bool) { return s.openWork(api.Caller(ctx)), true })
	})
}

func (s *supervisor) openWork(name string) api.OpenWork {
	work := api.OpenWork{Agent: name, Awaited: s.router.Awaited(name)}
	if a := s.find(name); a != nil {
		work.Role = a.spec.Agent.Role
		work.CanMessage = a.spec.Agent.CanMessage
	}
	if job := s.router.Backlog(name).Job; job != nil {
		work.Current = &job.Message
	}
	if held := s.tasks.board.TaskInWorktree(name); held != nil {
		work.Task = new(held.Task)
	}
	return work
}

// beginWait records an agent's wait until done is called. It refuses a wait that would deadlock.
func (s *supervisor) beginWait(agent string, request api.WaitRequest) (done func(), err error) {
	id := request.ID
	if id == "" || request.Thread {
		return nil, errors.New("an agent cannot wait for a whole team or thread, since its own turn is part of the work")
	}
	this := &agentWait{agent, id}
	err = s.inLoop(func() error {
		waits := map[string][]string{agent: {id}}
		for other := range s.agentWaits {
			waits[other.agent] = append(waits[other.agent], other.id)
		}
		if s.router.WouldDeadlock(agent, waits) {
			return fmt.Errorf("not waiting for %s, as that would deadlock: whoever has to answer it cannot until your turn ends. "+
				"It stays queued. Finish your turn; the reply will come as a message", id)
		}
		s.agentWaits[this] = true
		return nil
	})
	done = func() {
		_ = s.inLoop(func() error { // the loop may have ended
			delete(s.agentWaits, this)
			return nil
		})
	}
	return done, err
}
