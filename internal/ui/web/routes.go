package web

import (
	"net/http"

	"crux/internal/api"
	"crux/internal/connector/configedit"
)

// routes returns every route. A GET changes nothing, and runs none of a project's scripts.
func (s *Server) routes() map[string]handler {
	return map[string]handler{
		"GET /api/status":     forwardGet(s, api.Status, noParams[api.StatusRequest]),
		"GET /api/approvals":  forwardGet(s, api.Approvals, noParams[api.None]),
		"GET /api/messages":   forwardGet(s, api.Messages, messageFilter),
		"GET /api/events":     forwardGet(s, api.Events, eventsRequest),
		"GET /api/usage":      forwardGet(s, api.QueryUsage, usageRequest),
		"GET /api/pace":       forwardGet(s, api.TokenRate, paceRequest),
		"GET /api/screen":     forwardGet(s, api.WatchScreen, screenRequest),
		"POST /api/send":      forwardPost(s, api.Send),
		"POST /api/cancel":    forwardPost(s, api.Cancel),
		"POST /api/retry":     forwardPost(s, api.Retry),
		"POST /api/approve":   forwardPost(s, api.Approve),
		"POST /api/deny":      forwardPost(s, api.Deny),
		"POST /api/interrupt": forwardPost(s, api.Interrupt),
		"POST /api/pause":     forwardPost(s, api.Pause),
		"POST /api/resume":    forwardPost(s, api.Resume),
		"POST /api/restart":   forwardPost(s, api.Restart),

		"GET /api/tasks":         forwardGet(s, api.Tasks, noParams[api.TasksRequest]),
		"GET /api/tasks/diff":    forwardGet(s, api.TaskDiff, taskRequest),
		"GET /api/tasks/gates":   forwardGet(s, api.GateLogs, gateLogsRequest),
		"GET /api/tasks/log":     forwardGet(s, api.TaskLog, historyRequest),
		"POST /api/tasks/add":    forwardPost(s, api.AddTasks),
		"POST /api/tasks/retry":  forwardPost(s, api.RetryTask),
		"POST /api/tasks/merge":  forwardPost(s, api.MergeTask),
		"POST /api/tasks/cancel": forwardPost(s, api.CancelTask),
		"POST /api/tasks/revert": forwardPost(s, api.RevertTask),

		"GET /api/live":    s.live,
		"GET /api/screens": s.screens,

		"GET /api/scan":            get(scanRequest, s.scan),
		"POST /api/recon":          post(s.recon),
		"POST /api/chat/open":      s.openChat,
		"POST /api/chat/prompt":    chatRoute(s, (*chat).prompt),
		"POST /api/chat/answer":    chatRoute(s, (*chat).answer),
		"POST /api/chat/interrupt": chatRoute(s, (*chat).interrupt),
		"POST /api/chat/close":     chatRoute(s, (*chat).close),

		"POST /api/config/list":  post(s.listConfigs),
		"POST /api/config/read":  post(s.readConfig),
		"POST /api/config/write": post(s.writeConfig),
		"POST /api/mcp/list":     post(s.listServers),
		"POST /api/mcp/add":      s.mcpServerRoute(configedit.Configs.AddServer),
		"POST /api/mcp/set":      s.mcpServerRoute(configedit.Configs.SetServer),
		"POST /api/mcp/remove":   s.mcpServerRoute(removeServer),

		"GET /api/scripts":          get(noParams[api.None], s.listScripts),
		"GET /api/scripts/source":   get(scriptChoice, s.scriptSource),
		"POST /api/scripts/save":    s.scriptRoute(s.saveScript),
		"POST /api/scripts/upload":  s.scriptRoute(uploadScript),
		"POST /api/scripts/new":     s.scriptRoute(newScript),
		"POST /api/scripts/enable":  s.scriptRoute(s.setScriptEnabled(true)),
		"POST /api/scripts/disable": s.scriptRoute(s.setScriptEnabled(false)),
		"POST /api/scripts/delete":  s.scriptRoute(s.deleteScript),
		"POST /api/scripts/reset":   s.scriptRoute(resetScripts),

		"GET /api/traffic":      get(trafficQuery, s.listTraffic),
		"GET /api/traffic/{id}": get(exchangeID, s.exchange),
		"GET /api/traffic.har":  s.exportTraffic,
	}
}

func (s *Server) newMux() http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range s.routes() {
		mux.Handle(pattern, serve)
	}
	// In place of the mux's own 404 and 405, which are not JSON.
	mux.Handle("/", handler(func(w http.ResponseWriter, r *http.Request) error {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				w.Header().Set("Allow", method)
				return httpErrorf(http.StatusMethodNotAllowed, "this route takes %s", method)
			}
		}
		return httpErrorf(http.StatusNotFound, "there is no such route; docs/web.md lists them")
	}))
	return mux
}
