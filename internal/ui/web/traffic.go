package web

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"

	"crux/internal/traffic"
	"crux/pkg/types"
)

var errNoTraffic = httpError{
	status: http.StatusNotFound,
	Text:   "no traffic is recorded; set `intercept: true` on an agent, then run `crux reload`",
}

// withTraffic opens the traffic store for one request. It does not create a missing one.
func (s *Server) withTraffic(use func(*traffic.Store) error) error {
	path := s.options.Client.Project.State(traffic.File)
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return errNoTraffic
	}
	store, err := traffic.Open(path, 0)
	if err != nil {
		return err
	}
	defer store.Close()
	return use(store)
}

func trafficQuery(q *query) traffic.Query {
	return traffic.Query{Agent: q.Get("agent"), Before: q.number("before"), After: q.number("after"), Last: q.last()}
}

func (s *Server) listTraffic(ctx context.Context, wanted traffic.Query) (list []traffic.Summary, err error) {
	err = s.withTraffic(func(store *traffic.Store) (err error) {
		list, err = store.List(ctx, wanted)
		return err
	})
	if errors.Is(err, errNoTraffic) {
		return []traffic.Summary{}, nil
	}
	return list, err
}

func exchangeID(q *query) int64 {
	id, err := strconv.ParseInt(q.request.PathValue("id"), 10, 64)
	if err != nil {
		q.err = types.Invalidf("an exchange's id is a number; /api/traffic lists them")
	}
	return id
}

func (s *Server) exchange(ctx context.Context, id int64) (record traffic.Record, err error) {
	err = s.withTraffic(func(store *traffic.Store) (err error) {
		record, err = store.Get(ctx, id)
		return err
	})
	return record, err
}

func (s *Server) exportTraffic(w http.ResponseWriter, r *http.Request) error {
	return s.withTraffic(func(store *traffic.Store) error {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Disposition", `attachment; filename="crux.har"`)
		wanted := traffic.Query{Agent: r.URL.Query().Get("agent")}
		if _, err := store.WriteHAR(r.Context(), deadlineWriter{w}, wanted, s.options.Release); err != nil {
			panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
		}
		return nil
	})
}
