//go:build e2e

package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/traffic"
	"crux/pkg/types"
)

func TestWebSteersTheTeam(t *testing.T) {
	w := startTeam(t, oneFake).startWebClient()
	w.eventually("the same status", func() bool { return w.ok("GET /api/status", nil) == w.crux("status", "--json") })
	live, screens := w.stream("GET /api/live", nil), w.stream("GET /api/screens?name=a&name=nobody", nil)
	live.next("status", `"state":"ready"`)
	equal(t, live.next("approvals", ""), "[]")
	screens.next("error", "nobody")
	send := func(text string) string {
		return unmarshal[[]types.Message](w.team, w.ok("POST /api/send", webBody{"to": "a", "text": text, "key": text}))[0].ID
	}

	first := send("say <script>")
	equal(t, send("say <script>"), first)
	live.next("events", `"status":"done"`)
	screens.next("screen", "<script>")
	contains(t, w.ok("GET /api/screen?name=a", nil), "<script>")
	equal(t, w.ok("GET /api/messages", nil), w.crux("messages", "--json"))
	w.expectPrompts("a", "say <script>")

	for _, answer := range []string{"approve", "deny"} {
		id := send("ask " + answer)
		asked := unmarshal[[]api.Approval](w.team, live.next("approvals", "Proceed?"))[0]
		contains(t, w.ok("GET /api/approvals", nil), asked.ID)
		contains(t, w.ok("POST /api/"+answer, webBody{"id": asked.ID}), asked.ID)
		live.next("approvals", `{"approvals":[]}`)
		w.crux("wait", id)
	}

	equal(t, w.fields("POST /api/pause", webBody{"name": "a"})["paused"], true)
	held := send("hold gate")
	equal(t, w.fields("POST /api/cancel", webBody{"id": held})["status"], "cancelled")
	equal(t, w.fields("POST /api/retry", webBody{"id": held})["status"], "queued")
	for query, want := range map[string]int{"last=2": 2, "search=gate": 1, "status=done": 3, "agent=b": 0, "thread=" + first: 1, "before=" + held: 3, "ids=" + first + "," + held: 2} {
		if got := unmarshal[[]types.Message](w.team, w.ok("GET /api/messages?"+query, nil)); len(got) != want {
			t.Errorf("%s gave %d messages, want %d", query, len(got), want)
		}
	}
	contains(t, w.ok("GET /api/messages?clip=3", nil), `"say…"`)
	equal(t, w.fields("POST /api/resume", webBody{"name": "a"})["paused"], false)
	w.awaitStatus(held, types.StatusDelivered)
	w.ok("POST /api/interrupt", webBody{"name": "a"})
	before := w.awaitDetail("a", "after an interrupt").PID
	w.ok("POST /api/restart", webBody{"name": "a", "fresh": true})
	w.awaitAgent("a", "to be another process", func(a api.Agent) bool { return a.PID != before && a.State == types.StateReady })

	equal(t, strings.Count(w.ok("GET /api/events?last=2", nil), `"seq"`), 2)
	contains(t, w.ok("GET /api/events?after=1", nil), `[{"seq":2,`)
	equal(t, w.ok("GET /api/usage", nil), w.crux("usage", "--json"))
	equal(t, w.ok("GET /api/pace?since=2026-01-01T00:00:00Z&step=60", nil), "[]")
	for _, path := range []string{"messages?last=-1", "messages?search=%zz", "events?after=x", "pace?since=today", "screen?name=b", "screens"} {
		w.gives(400, "GET /api/"+path, nil)
	}
	w.gives(400, "POST /api/send", webBody{"to": "nobody", "text": "hello"})
	w.gives(400, "POST /api/send", webBody{"to": "a", "text": ""})
	w.gives(409, "POST /api/cancel", webBody{"id": "m999"})
}

func TestWebOutlastsTheSupervisor(t *testing.T) {
	t.Parallel()
	w := newTeam(t, oneFake).startWebClient()
	live, screens := w.stream("GET /api/live", nil), w.stream("GET /api/screens?name=a", nil)
	for _, word := range []string{"first", "second"} {
		live.next("offline", "crux up")
		screens.next("error", "crux up")
		contains(t, w.gives(503, "GET /api/status", nil), "crux up")
		w.gives(503, "POST /api/send", webBody{"to": "a", "text": "say lost"})
		w.crux("up")
		live.next("status", `"state":"ready"`)
		id := w.crux("send", "a", "say "+word)
		live.next("events", `"id":"`+id+`","status":"done"`)
		screens.next("screen", word)
		w.killSupervisor()
	}
	w.expectPrompts("a", "say first", "say second")
}

func TestWebViewerThatReadsNothingHoldsUpNobody(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}").startWebClient()
	w.crux("-C", w.root, "up") // in this form it has no race detector, under which storing megabytes takes seconds
	w.stream("GET /api/live", nil)
	w.stream("GET /api/screens?name=a&name=b", nil)
	// More than a socket holds, so that a write is stuck.
	w.ok("POST /api/pause", webBody{"name": "b"})
	for range 5 {
		w.ok("POST /api/send", webBody{"to": "b", "text": strings.Repeat("x", 1<<20)})
	}
	w.stream("GET /api/messages", nil)
	equal(t, w.ask("a", "say through"), "through")
	w.stream("GET /api/screens?name=a", nil).next("screen", "through")
	w.stop()
}

func TestWebShowsTraffic(t *testing.T) {
	w := webWithoutTeam(t, daemonFor(t))
	equal(t, w.ok("GET /api/traffic", nil), "[]")
	w.gives(404, "GET /api/traffic/1", nil)
	contains(t, w.gives(404, "GET /api/traffic.har", nil), "intercept: true")

	must(t, project.Project(w.root).Prepare())
	store, err := traffic.Open(project.Project(w.root).State(traffic.File), 0)
	must(t, err)
	defer store.Close()
	for _, agent := range []string{"a", "b", "a"} {
		must(t, store.Add(context.Background(), traffic.Exchange{
			Agent: agent, Started: time.Now(), Method: "POST", URL: "https://model.example/" + agent, Status: 200,
			RequestHeader: http.Header{"X-Api-Key": {"dummy-credential"}}, RequestBody: []byte("{}"),
		}))
	}
	equal(t, w.ok("GET /api/traffic", nil), w.crux("traffic", "--json"))
	equal(t, w.ok("GET /api/traffic/2", nil), w.crux("traffic", "show", "2", "--json"))
	equal(t, w.ok("GET /api/traffic.har?agent=a", nil), w.crux("traffic", "export", "--agent", "a"))
	for query, want := range map[string]int{"agent=a": 2, "last=1": 1, "before=2": 1, "after=1": 2} {
		equal(t, len(unmarshal[[]traffic.Summary](w.team, w.ok("GET /api/traffic?"+query, nil))), want)
	}
	w.gives(404, "GET /api/traffic/4", nil)
	w.gives(400, "GET /api/traffic/x", nil)
}
