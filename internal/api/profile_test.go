package api

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestProfilesAreTheUsersAlone(t *testing.T) {
	server, _ := serve(t)
	server.HandleProfiles()
	for token, want := range map[string]int{"": http.StatusOK, "secret": http.StatusForbidden, "stale": http.StatusUnauthorized} {
		for _, profile := range []string{"goroutine", "heap", "trace?seconds=0.001"} {
			request, response := httptest.NewRequest(http.MethodGet, "/debug/pprof/"+profile, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+token)
			server.ServeHTTP(response, request)
			if response.Code != want {
				t.Errorf("%s with the token %q: status %d, want %d", profile, token, response.Code, want)
			}
		}
	}
}
