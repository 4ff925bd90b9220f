//go:build e2e

package proxy

import (
	"errors"
	"log"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
	"crux/internal/traffic"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 512) {
		return
	}
	// record sends bodies through a recorder whose store is stuck.
	record := func(sizes ...int) error {
		var logged strings.Builder
		r := &recorder{log: log.New(&logged, "", 0), queue: make(chan traffic.Exchange, maxQueued)}
		for _, size := range sizes {
			exchange := r.begin(httptest.NewRequest("POST", "/", nil), url.URL{})
			exchange.addRequestData(make([]byte, size))
			exchange.end()
			if exchange.exchange.Cut {
				return errors.New("cut")
			} else if logged.Len() > 0 {
				return errors.New(logged.String())
			}
		}
		return nil
	}
	limittest.Edge(t, "Body of a request or response", "cut", func(n int) error { return record(n) })
	limittest.Edge(t, "Bodies under way for one agent", "cut", func(n int) error { return record(n/4, n/4, n/4, n/4, n%4) })
	limittest.Edge(t, "Exchanges that wait to be stored", "too many wait", func(n int) error { return record(make([]int, n)...) })
}
