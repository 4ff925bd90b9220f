package api

import (
	"net/http"
	"net/http/pprof"
)

// HandleProfiles serves Go's runtime profiles under /debug/pprof/. Agents are refused.
func (s *Server) HandleProfiles() {
	for name, handler := range map[string]http.HandlerFunc{"": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
		s.HandleFunc("GET /debug/pprof/"+name, func(w http.ResponseWriter, r *http.Request) {
			if _, err := (Call[None, None]{name: "profiles"}).authorize(s, r); err != nil {
				WriteError(w, err)
				return
			}
			handler(w, r)
		})
	}
}
