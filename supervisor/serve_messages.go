package supervisor

import (
	"context"
	"fmt"

	"crux/internal/api"
	"crux/internal/router"
	"crux/internal/store"
	"crux/pkg/types"
)

// eventPage is the most events that one call returns.
const eventPage = 1000

func (s *supervisor) handleMessages(server *api.Server) {
	api.Send.Handle(server, s.send)
	api.Wait.Handle(server, s.wait)
	api.Events.Handle(server, s.events)
	api.Cancel.Handle(server, s.onMessage(s.router.Cancel))
	api.Retry.Handle(server, s.onMessage(s.router.Retry))
	api.Messages.Handle(server, func(_ context.Context, filter store.Filter) ([]types.Message, error) {
		messages, err := s.store.Messages(filter)
		return router.Public(messages), err
	})
}

func (s *supervisor) send(ctx context.Context, request router.Request) (sent []types.Message, err error) {
	request.From = api.Caller(ctx)
	if request.From != types.User && (request.Raw || request.Now) {
		return nil, fmt.Errorf("%w: --raw and --now", api.ErrUserOnly)
	}
	err = s.change(func() (err error) {
		sent, err = s.router.Send(request)
		return err
	})
	return sent, err
}

func (s *supervisor) wait(ctx context.Context, request api.WaitRequest) (result api.WaitResult, err error) {
	result.Needed, err = read(ctx, s, func() (string, bool) {
		if !s.router.Unfinished(request.ID) {
			return "", true
		}
		needed := s.needed(request.ID)
		return needed, needed != "" && needed != request.Known
	})
	if err != nil || request.ID == "" {
		return result, err
	}
	m, err := s.store.Message(request.ID)
	if err != nil {
		return result, err
	}
	result.Message = m.Message
	return result, nil
}

func (s *supervisor) events(ctx context.Context, request api.EventsRequest) ([]store.Event, error) {
	for seen := uint64(0); ; {
		version, err := read(ctx, s, func() (uint64, bool) { return s.version, s.version != seen })
		if err != nil {
			return nil, err
		}
		if events, err := s.store.Events(request.After, eventPage); err != nil || len(events) > 0 || !request.Wait {
			return events, err
		}
		seen = version
	}
}

func (s *supervisor) onMessage(apply func(id string) (types.Message, error)) func(context.Context, api.MessageRequest) (types.Message, error) {
	return func(_ context.Context, request api.MessageRequest) (m types.Message, err error) {
		err = s.change(func() (err error) {
			m, err = apply(request.ID)
			return err
		})
		return m, err
	}
}
