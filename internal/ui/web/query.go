package web

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"crux/pkg/types"
)

// The default and the largest length of a list.
const (
	defaultListSize = 200
	maxListSize     = 5000
)

// query reads a request's parameters, and remembers what was wrong with them.
type query struct {
	url.Values
	request *http.Request
	err     error
}

func queryOf(r *http.Request) *query {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		err = types.Invalidf("cannot read the parameters: %v", err)
	}
	return &query{values, r, err}
}

func noParams[In any](*query) (in In) { return in }

func (q *query) number(name string) int64 {
	number, err := strconv.ParseUint(q.Get(name), 10, 63)
	if err != nil && q.Get(name) != "" {
		q.err = types.Invalidf("%s takes a whole number of 0 or more", name)
	}
	return int64(number)
}

// last returns how many items to list. It is never 0, which would mean all.
func (q *query) last() int {
	if last := q.number("last"); last > 0 {
		return int(min(last, maxListSize))
	}
	return defaultListSize
}

func (q *query) time(name string) time.Time {
	parsed, err := time.Parse(time.RFC3339, q.Get(name))
	if err != nil && q.Get(name) != "" {
		q.err = types.Invalidf("%s takes a time such as 2026-01-31T09:00:00Z", name)
	}
	return parsed
}
