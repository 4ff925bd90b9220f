package web

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

const (
	// retryDelay is the time between two attempts to reach a supervisor or a pane that is missing.
	retryDelay = 200 * time.Millisecond
	// statusInterval is the shortest time between two statuses, so that a burst of changes costs only one.
	statusInterval = 20 * time.Millisecond
	// tasksInterval is the same for the tasks, whose list can be long.
	tasksInterval = 100 * time.Millisecond
	// eventPageSize is the most events that the supervisor returns at once.
	eventPageSize = 1000
	maxScreens    = 128
)

func (s *Server) live(w http.ResponseWriter, r *http.Request) error {
	out := newStream(w, r)
	defer out.finish()
	for isFirst := true; ; isFirst = false {
		wasOnline, err := s.follow(out)
		if wasOnline || isFirst {
			out.send(jsonObject{"offline": err.Error()})
		}
		if !out.sleep(retryDelay) {
			return nil
		}
	}
}

// follow streams the status, approvals, tasks and events until the supervisor or the stream ends. It waits only
// for the status, whose version changes whenever anything does.
func (s *Server) follow(out *stream) (wasOnline bool, err error) {
	client := s.options.Client
	ctx, stop := context.WithCancel(out.ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait() // so that no list of tasks is sent after "offline"
	defer stop()
	// This comes before the first status, so that no event after that is missed.
	newest, err := api.Events.Do(ctx, client, api.EventsRequest{Last: 1})
	if err != nil {
		return false, err
	}
	var seq int64
	if len(newest) > 0 {
		seq = newest[len(newest)-1].Seq
	}
	var shown api.Team
	var shownApprovals []api.Approval
	for first := true; out.ctx.Err() == nil; first = false {
		team, err := api.Status.Do(ctx, client, api.StatusRequest{After: shown.Version})
		if err != nil {
			return !first, err
		}
		if !first && team.Supervisor != shown.Supervisor {
			return true, api.ErrLost // it was replaced between two calls
		}
		shown.Version = team.Version
		if !reflect.DeepEqual(team, shown) {
			out.send(jsonObject{"status": team})
		}
		approvals, err := api.Approvals.Do(ctx, client, api.None{})
		if err != nil {
			return true, err
		}
		if first || !reflect.DeepEqual(approvals, shownApprovals) {
			out.send(jsonObject{"approvals": approvals})
		}
		if first {
			tasks.Go(func() { s.sendTasks(ctx, out) })
		}
		if seq, err = s.sendEvents(out, seq); err != nil {
			return true, err
		}
		shown = team
		shownApprovals = approvals
		out.sleep(statusInterval)
	}
	return true, ctx.Err()
}

// sendTasks sends all tasks, now and on each change. It leaves it to follow to report a lost supervisor.
func (s *Server) sendTasks(ctx context.Context, out *stream) {
	for version := ""; ctx.Err() == nil; out.sleep(tasksInterval) {
		found, err := api.Tasks.Do(ctx, s.options.Client, api.TasksRequest{After: version})
		if err != nil {
			return
		}
		if found.Version != version {
			out.send(jsonObject{"tasks": found.Tasks})
		}
		version = found.Version
	}
}

// sendEvents sends the events after seq, and returns the last one's number.
func (s *Server) sendEvents(out *stream, seq int64) (int64, error) {
	for {
		events, err := api.Events.Do(out.ctx, s.options.Client, api.EventsRequest{After: seq})
		if len(events) == 0 {
			return seq, err
		}
		out.send(jsonObject{"events": events})
		seq = events[len(events)-1].Seq
		// Return at a short page, or a steady flow of events would keep the status from being sent.
		if len(events) < eventPageSize {
			return seq, nil
		}
	}
}

func screenNames(r *http.Request) ([]string, error) {
	names := slices.Compact(slices.Sorted(slices.Values(r.URL.Query()["name"])))
	if len(names) == 0 || len(names) > maxScreens {
		return nil, types.Invalidf("name from 1 to %d agents, as name=lead&name=reviewer", maxScreens)
	}
	return names, nil
}

func (s *Server) screens(w http.ResponseWriter, r *http.Request) error {
	names, err := screenNames(r)
	if err != nil {
		return err
	}
	out := newStream(w, r)
	defer out.finish()
	var all sync.WaitGroup
	for _, name := range names {
		all.Go(func() { s.watchScreen(out, name) })
	}
	all.Wait()
	return nil
}

func (s *Server) watchScreen(out *stream, name string) {
	version := ""
	isFailing := false
	for out.ctx.Err() == nil {
		screen, err := api.WatchScreen.Do(out.ctx, s.options.Client, api.ScreenRequest{Name: name, After: version})
		if err == nil {
			out.send(jsonObject{"name": name, "screen": screen})
		} else if !isFailing {
			out.send(jsonObject{"name": name, "error": err.Error()})
		}
		version = screen.Version
		isFailing = err != nil
		if isFailing {
			out.sleep(retryDelay)
		}
	}
}
