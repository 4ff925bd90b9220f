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
	// retryDelay is the time between two tries for what is not there to send an event:
	// a supervisor, or an agent's pane.
	retryDelay = 200 * time.Millisecond
	// statusInterval gathers a burst of changes into one status.
	statusInterval = 20 * time.Millisecond
	// tasksInterval does so for the tasks, whose list can be long.
	tasksInterval = 100 * time.Millisecond
	// eventPageSize is how many events the supervisor gives when there may be more.
	eventPageSize = 1000
	maxScreens    = 128
)

func (s *Server) live(w http.ResponseWriter, r *http.Request) error {
	out := newStream(w, r)
	defer out.finish()
	for told := false; ; {
		reached, err := s.follow(out)
		if reached || !told {
			out.send(jsonLine{"offline": err.Error()})
		}
		told = true
		if !out.sleep(retryDelay) {
			return nil
		}
	}
}

// follow sends what one supervisor tells, until that or the stream ends. Whatever
// changes, the team's version changes with it.
func (s *Server) follow(out *stream) (wasOnline bool, err error) {
	client := s.options.Client
	ctx, stop := context.WithCancel(out.ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait() // so that none comes after "offline"
	defer stop()
	// Ahead of the first status, so that nothing that happens after it is missed.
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
			out.send(jsonLine{"status": team})
		}
		approvals, err := api.Approvals.Do(ctx, client, api.None{})
		if err != nil {
			return true, err
		}
		if first || !reflect.DeepEqual(approvals, shownApprovals) {
			out.send(jsonLine{"approvals": approvals})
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

// sendTasks sends all tasks at once and on each change. The status tells of a lost supervisor.
func (s *Server) sendTasks(ctx context.Context, out *stream) {
	for version := ""; ctx.Err() == nil; out.sleep(tasksInterval) {
		found, err := api.Tasks.Do(ctx, s.options.Client, api.TasksRequest{After: version})
		if err != nil {
			return
		}
		if found.Version != version {
			out.send(jsonLine{"tasks": found.Tasks})
		}
		version = found.Version
	}
}

// sendEvents sends the events after one, and returns the last one's number.
func (s *Server) sendEvents(out *stream, seq int64) (int64, error) {
	for {
		events, err := api.Events.Do(out.ctx, s.options.Client, api.EventsRequest{After: seq})
		if len(events) == 0 {
			return seq, err
		}
		out.send(jsonLine{"events": events})
		// Under a steady flow of events, the status must have its turn too.
		seq = events[len(events)-1].Seq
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
	for version, failing := "", false; out.ctx.Err() == nil; {
		screen, err := api.Watch.Do(out.ctx, s.options.Client, api.ScreenRequest{Name: name, After: version})
		if err == nil {
			out.send(jsonLine{"name": name, "screen": screen})
		} else if !failing {
			out.send(jsonLine{"name": name, "error": err.Error()})
		}
		version = screen.Version
		failing = err != nil
		if failing {
			out.sleep(retryDelay)
		}
	}
}
