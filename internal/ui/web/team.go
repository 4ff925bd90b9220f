package web

import (
	"context"
	"strings"

	"crux/internal/api"
	"crux/pkg/types"
)

// forwardGet passes a GET on to the supervisor.
func forwardGet[In, Out any](s *Server, call api.Call[In, Out], read func(*query) In) handler {
	return get(read, func(ctx context.Context, in In) (Out, error) { return call.Do(ctx, s.options.Client, in) })
}

// forwardPost passes a POST on to the supervisor.
func forwardPost[In, Out any](s *Server, call api.Call[In, Out]) handler {
	return post(func(ctx context.Context, in In) (Out, error) { return call.Do(ctx, s.options.Client, in) })
}

func messageFilter(q *query) types.MessageFilter {
	filter := types.MessageFilter{
		Search: q.Get("search"), Agent: q.Get("agent"), Thread: q.Get("thread"), Status: q.Get("status"), Type: q.Get("type"),
		Before: q.Get("before"), Last: q.last(), TruncateAt: int(q.number("clip")),
		IDs: strings.FieldsFunc(strings.Join(q.Values["ids"], ","), func(r rune) bool { return r == ',' }),
	}
	if len(filter.IDs) > 0 && !q.Has("last") {
		filter.Last = maxListSize
	}
	return filter
}

func eventsRequest(q *query) api.EventsRequest {
	return api.EventsRequest{After: q.number("after"), Last: q.number("last")}
}

func usageRequest(q *query) api.UsageRequest { return api.UsageRequest{Since: q.time("since")} }

func paceRequest(q *query) api.TokenRateRequest {
	return api.TokenRateRequest{Since: q.time("since"), Step: q.number("step")}
}

func screenRequest(q *query) api.ScreenRequest { return api.ScreenRequest{Name: q.Get("name")} }

func taskRequest(q *query) api.TaskRequest { return api.TaskRequest{ID: q.Get("id")} }

func historyRequest(q *query) api.HistoryRequest {
	return api.HistoryRequest{ID: q.Get("id"), IsBrief: q.Get("brief") == "true"}
}

func gateLogsRequest(q *query) api.GateLogsRequest {
	return api.GateLogsRequest{ID: q.Get("id"), Run: int(q.number("run"))}
}
