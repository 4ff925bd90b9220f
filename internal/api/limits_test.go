//go:build e2e

package api

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 256) {
		return
	}
	server := NewServer(nil)
	Call[struct{}, bool]{name: "test"}.Handle(server, func(context.Context, struct{}) (bool, error) { return true, nil })
	limittest.Edge(t, "Request to the supervisor", "over the limit of 8 MiB", func(n int) error {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/api/test", strings.NewReader(`{"a":"`+strings.Repeat("x", n-8)+`"}`)))
		if answer.Code != http.StatusOK {
			return errors.New(answer.Body.String())
		}
		return nil
	})
}
