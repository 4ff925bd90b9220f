package supervisor

import (
	"context"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/internal/router"
	"crux/internal/store"
	"crux/pkg/types"
)

// maxEventsPerCall is the most events that one call returns.
const maxEventsPerCall = 1000

func (s *supervisor) handleMessages(server *api.Server) {
	api.Send.Handle(server, s.send)
	api.Wait.Handle(server, s.wait)
	api.Events.Handle(server, s.events)
	api.Cancel.Handle(server, s.onMessage(s.router.Cancel))
	api.Retry.Handle(server, s.retry)
	api.Messages.Handle(server, func(_ context.Context, filter types.MessageFilter) ([]types.Message, error) {
		messages, err := s.store.Messages(filter)
		return router.Public(messages), err
	})
}

func (s *supervisor) send(ctx context.Context, request types.SendRequest) (sent []types.Message, err error) {
	request.From = api.Caller(ctx)
	if request.From != types.User && (request.Raw || request.Now) {
		return nil, fmt.Errorf("%w: --raw and --now", api.ErrUserOnly)
	}
	err = s.commit(func() (err error) {
		sent, err = s.router.Send(request)
		return err
	})
	return sent, err
}

func (s *supervisor) wait(ctx context.Context, request api.WaitRequest) (api.WaitResult, error) {
	caller := api.Caller(ctx)
	if caller != types.User {
		done, err := s.beginWait(caller, request)
		if err != nil {
			return api.WaitResult{}, err
		}
		defer done()
	}
	m := &store.Message{}
	if request.ID != "" {
		var err error
		if m, err = s.store.Head(request.ID); err != nil {
			return api.WaitResult{}, err
		}
	}
	result, err := read(ctx, s, func() (result api.WaitResult, ready bool) {
		id := request.ID
		var found need
		if request.Thread {
			unfinished := s.router.Thread(m.Thread)
			for _, other := range unfinished {
				if own := s.needed(other.ID); found.text == "" || found.isOptional && own.text != "" && !own.isOptional {
					found = own
				}
			}
			ready = len(unfinished) == 0
		} else if ready = !s.router.Unfinished(id) && (id != "" || !s.tasks.board.Busy()); !ready {
			found = s.needed(id)
		} else if id != "" {
			result.Delegated = slices.ContainsFunc(s.router.Thread(m.Thread), func(other *store.Message) bool { return other.Asks || other.ReplyTo != "" })
		}
		result.Needed = found.text
		result.Optional = found.isOptional
		return result, ready || result.Needed != "" && result.Needed != request.Known && caller == types.User
	})
	if err != nil || request.ID == "" {
		return result, err
	}
	result.Message, err = s.finalMessage(request)
	return result, err
}

// finalMessage returns the message that was asked for, or its agent's last answer in its thread.
func (s *supervisor) finalMessage(request api.WaitRequest) (types.Message, error) {
	id := request.ID
	if request.Thread {
		first, err := s.store.Head(id)
		if err != nil {
			return types.Message{}, err
		}
		later, err := s.store.Messages(types.MessageFilter{Thread: id, Agent: first.Agent, Clip: 1})
		if err != nil {
			return types.Message{}, err
		}
		for _, m := range later {
			if m.Seq > first.Seq && m.ReplyTo != "" && m.Status != types.StatusCancelled {
				id = m.ID
			}
		}
	}
	last, err := s.store.Message(id)
	if err != nil {
		return types.Message{}, err
	}
	return last.Message, nil
}

func (s *supervisor) events(ctx context.Context, request api.EventsRequest) ([]types.Event, error) {
	if request.Last > 0 {
		newest, err := s.store.LastEvent()
		if err != nil {
			return nil, err
		}
		request.After = max(request.After, newest-request.Last)
	}
	for seen := uint64(0); ; {
		version, err := read(ctx, s, func() (uint64, bool) { return s.version, s.version != seen })
		if err != nil {
			return nil, err
		}
		if events, err := s.store.Events(request.After, maxEventsPerCall); err != nil || len(events) > 0 || !request.Wait {
			return append([]types.Event{}, events...), err
		}
		seen = version
	}
}

func (s *supervisor) onMessage(apply func(id string) (types.Message, error)) func(context.Context, api.MessageRequest) (types.Message, error) {
	return func(_ context.Context, request api.MessageRequest) (m types.Message, err error) {
		err = s.commit(func() (err error) {
			m, err = apply(request.ID)
			return err
		})
		return m, err
	}
}

// retry first hears what a node that is in reach says of the last attempt.
func (s *supervisor) retry(ctx context.Context, request api.MessageRequest) (types.Message, error) {
	if err := s.await(ctx, func() bool {
		node := s.router.RecalledFrom(request.ID)
		return node == "" || !slices.ContainsFunc(s.nodes(), func(n api.Node) bool { return n.Name == node && n.State == api.NodeOnline })
	}); err != nil {
		return types.Message{}, err
	}
	return s.onMessage(s.router.Retry)(ctx, request)
}
