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

const maxEventsPerCall = 1000

func (s *supervisor) handleMessages(server *api.Server) {
	api.Send.Handle(server, s.send)
	api.Wait.Handle(server, s.wait)
	api.Events.Handle(server, s.events)
	api.Cancel.Handle(server, s.cancel)
	api.Retry.Handle(server, s.retry)
	api.Messages.Handle(server, func(_ context.Context, filter types.MessageFilter) ([]types.Message, error) {
		messages, err := s.store.Messages(filter)
		return router.ToPublic(messages), err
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

// wait returns when a message, a thread or all the team's work has finished. For the user,
// it also returns when a person is needed for a reason that the request does not know yet.
func (s *supervisor) wait(ctx context.Context, request api.WaitRequest) (api.WaitResult, error) {
	caller := api.Caller(ctx)
	if caller != types.User {
		done, err := s.beginWait(caller, request)
		if err != nil {
			return api.WaitResult{}, err
		}
		defer done()
	}
	var thread string
	if request.ID != "" {
		m, err := s.store.MessageHead(request.ID)
		if err != nil {
			return api.WaitResult{}, err
		}
		thread = m.Thread
	}
	result, err := read(ctx, s, func() (api.WaitResult, bool) {
		result, isFinished := s.waitResult(request, thread)
		hasNewNeed := result.Needed != "" && result.Needed != request.Known
		return result, isFinished || hasNewNeed && caller == types.User
	})
	if err != nil || request.ID == "" {
		return result, err
	}
	result.Message, err = s.finalMessage(request)
	return result, err
}

// waitResult says whether a wait is over, and if not what it needs. thread is that of the request's message.
func (s *supervisor) waitResult(request api.WaitRequest, thread string) (result api.WaitResult, isFinished bool) {
	var found need
	switch {
	case request.Thread:
		unfinished := s.router.UnfinishedInThread(thread)
		found = s.neededForAll(unfinished)
		isFinished = len(unfinished) == 0
	case s.router.IsUnfinished(request.ID), request.ID == "" && s.tasks.board.IsBusy():
		found = s.needed(request.ID)
	default:
		isFinished = true
		isDelegation := func(m *store.Message) bool { return m.WantsReply || m.ReplyTo != "" }
		result.Delegated = request.ID != "" && slices.ContainsFunc(s.router.UnfinishedInThread(thread), isDelegation)
	}
	result.Needed = found.text
	result.Optional = found.isOptional
	return result, isFinished
}

// finalMessage returns the request's message. For a thread, it returns the last reply of that message's agent.
func (s *supervisor) finalMessage(request api.WaitRequest) (types.Message, error) {
	id := request.ID
	if request.Thread {
		first, err := s.store.MessageHead(id)
		if err != nil {
			return types.Message{}, err
		}
		later, err := s.store.Messages(types.MessageFilter{Thread: id, Agent: first.Agent, TruncateAt: 1})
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
	var seen uint64
	for {
		version, err := read(ctx, s, func() (uint64, bool) { return s.version, s.version != seen })
		if err != nil {
			return nil, err
		}
		events, err := s.store.Events(request.After, maxEventsPerCall)
		if err != nil || len(events) > 0 || !request.Wait {
			return append([]types.Event{}, events...), err
		}
		seen = version
	}
}

func (s *supervisor) cancel(_ context.Context, request api.MessageRequest) (m types.Message, err error) {
	err = s.commit(func() (err error) {
		m, err = s.router.Cancel(request.ID)
		return err
	})
	return m, err
}

// retry queues a message again. If it was recalled from a node that is online,
// retry first waits for that node to report how the last attempt ended.
func (s *supervisor) retry(ctx context.Context, request api.MessageRequest) (m types.Message, err error) {
	err = s.await(ctx, func() bool {
		node := s.router.RecalledFrom(request.ID)
		return node == "" || s.checkOnline(node) != nil
	})
	if err != nil {
		return types.Message{}, err
	}
	err = s.commit(func() (err error) {
		m, err = s.router.Retry(request.ID)
		return err
	})
	return m, err
}
