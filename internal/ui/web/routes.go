package web

import (
	"net/http"

	"crux/internal/api"
	"crux/internal/connector/configedit"
)

// routes is every route. A GET changes nothing, and runs no script of a project's.
func (s *Server) routes() map[string]handler {
	return map[string]handler{
		"GET /api/status":     ask(s, api.Status, nothing[api.StatusRequest]),
		"GET /api/approvals":  ask(s, api.Approvals, nothing[api.None]),
		"GET /api/messages":   ask(s, api.Messages, messageFilter),
		"GET /api/events":     ask(s, api.Events, eventsRequest),
		"GET /api/usage":      ask(s, api.Spent, usageRequest),
		"GET /api/pace":       ask(s, api.Pace, paceRequest),
		"GET /api/screen":     ask(s, api.Watch, screenRequest),
		"POST /api/send":      tell(s, api.Send),
		"POST /api/cancel":    tell(s, api.Cancel),
		"POST /api/retry":     tell(s, api.Retry),
		"POST /api/approve":   tell(s, api.Approve),
		"POST /api/deny":      tell(s, api.Deny),
		"POST /api/interrupt": tell(s, api.Interrupt),
		"POST /api/pause":     tell(s, api.Pause),
		"POST /api/resume":    tell(s, api.Resume),
		"POST /api/restart":   tell(s, api.Restart),

		"GET /api/tasks":         ask(s, api.Tasks, nothing[api.TasksRequest]),
		"GET /api/tasks/diff":    ask(s, api.TaskDiff, taskRequest),
		"GET /api/tasks/gates":   ask(s, api.GateLogs, gateLogsRequest),
		"POST /api/tasks/add":    tell(s, api.AddTasks),
		"POST /api/tasks/retry":  tell(s, api.RetryTask),
		"POST /api/tasks/merge":  tell(s, api.MergeTask),
		"POST /api/tasks/cancel": tell(s, api.CancelTask),

		"GET /api/live":    s.live,
		"GET /api/screens": s.screens,

		"GET /api/scan":            get(scanRequest, s.scan),
		"POST /api/recon":          post(s.recon),
		"POST /api/chat/open":      s.openChat,
		"POST /api/chat/prompt":    onChat(s, (*chat).prompt),
		"POST /api/chat/answer":    onChat(s, (*chat).answer),
		"POST /api/chat/interrupt": onChat(s, (*chat).interrupt),
		"POST /api/chat/close":     onChat(s, (*chat).close),

		"POST /api/config/list":  post(s.listConfigs),
		"POST /api/config/read":  post(s.readConfig),
		"POST /api/config/write": post(s.writeConfig),
		"POST /api/mcp/list":     post(s.listServers),
		"POST /api/mcp/add":      s.onServer(configedit.Configs.AddServer),
		"POST /api/mcp/set":      s.onServer(configedit.Configs.SetServer),
		"POST /api/mcp/remove":   s.onServer(removeServer),

		"GET /api/scripts":          get(nothing[api.None], s.listScripts),
		"GET /api/scripts/source":   get(scriptNamed, s.scriptSource),
		"POST /api/scripts/save":    s.onScripts(s.saveScript),
		"POST /api/scripts/upload":  s.onScripts(uploadScript),
		"POST /api/scripts/new":     s.onScripts(newScript),
		"POST /api/scripts/enable":  s.onScripts(s.switchScript(true)),
		"POST /api/scripts/disable": s.onScripts(s.switchScript(false)),
		"POST /api/scripts/delete":  s.onScripts(s.deleteScript),
		"POST /api/scripts/reset":   s.onScripts(resetScripts),

		"GET /api/traffic":      get(trafficQuery, s.listTraffic),
		"GET /api/traffic/{id}": get(exchangeID, s.exchange),
		"GET /api/traffic.har":  s.exportTraffic,
	}
}

func (s *Server) routeAll() http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range s.routes() {
		mux.Handle(pattern, serve)
	}
	// In place of the mux's own 404 and 405, which are not JSON.
	mux.Handle("/", handler(func(w http.ResponseWriter, r *http.Request) error {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				w.Header().Set("Allow", method)
				return refusef(http.StatusMethodNotAllowed, "this route takes %s", method)
			}
		}
		return refusef(http.StatusNotFound, "there is no such route; docs/web.md lists them")
	}))
	return mux
}
