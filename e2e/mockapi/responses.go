package mockapi

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// routeResponses serves OpenAI's Responses API, which Codex speaks.
func (s *Server) routeResponses(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/responses", s.serveResponses)
}

func (s *Server) serveResponses(w http.ResponseWriter, r *http.Request) {
	var body responsesRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request, escalate := body.neutral()
	next := s.answer(request)
	if !s.pass(r.Context(), next.hold) {
		return
	}
	if next.failure != "" {
		refuseResponses(w, next.failure, s.LimitReset())
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = "response." + kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		_ = http.NewResponseController(w).Flush() // an agent may hang up at any time
	}
	response := object{"id": "resp_" + rand.Text()}
	send("created", object{"response": response})
	if next.call != nil {
		name, arguments := codexTool(*next.call, escalate)
		item := object{"type": "function_call", "call_id": "call_" + rand.Text(), "name": name, "arguments": encode(arguments)}
		if namespace, inner, nested := strings.Cut(name, "."); nested {
			item["namespace"], item["name"] = namespace, inner
		}
		send("output_item.done", object{"item": item})
	} else {
		item := object{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []object{}}
		first, second := next.halves()
		send("output_item.added", object{"item": item})
		send("output_text.delta", object{"item_id": item["id"], "delta": first})
		if !s.pass(r.Context(), next.stall) {
			return
		}
		send("output_text.delta", object{"item_id": item["id"], "delta": second})
		item["content"] = []object{{"type": "output_text", "text": next.text}}
		send("output_item.done", object{"item": item})
	}
	response["usage"] = object{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
	send("completed", object{"response": response})
}

// codexTool gives the name and arguments of Codex's tool for a call.
func codexTool(c call, escalate bool) (name string, arguments any) {
	switch c.keyword {
	case "WRITE":
		// Codex takes this command for an edit, and runs no shell.
		c.argument = fmt.Sprintf("apply_patch <<'END'\n*** Begin Patch\n*** Add File: %s\n+%s*** End Patch\nEND", c.argument, Written)
		fallthrough
	case "BASH":
		command := object{"cmd": c.argument, "yield_time_ms": 30_000}
		if escalate {
			command["sandbox_permissions"], command["justification"] = escalation, "The sandbox refused it."
		}
		return "exec_command", command
	case "ASK":
		options := []object{{"label": "This", "description": "The first way"}, {"label": "That", "description": "The other way"}}
		return "request_user_input", object{"questions": []object{{"id": "choice", "header": "Choice", "question": c.argument, "options": options}}}
	}
	name, given, _ := strings.Cut(c.argument, " ")
	return name, json.RawMessage(cmp.Or(given, "{}"))
}

var responsesErrors = map[string]struct {
	status        int
	kind, message string
}{
	"400":      {400, "invalid_request_error", "The mock refuses this request"},
	"401":      {401, "invalid_api_key", "Incorrect API key provided"},
	"429":      {429, "rate_limit_exceeded", "Too many requests in one minute"},
	"429-slow": {429, "rate_limit_exceeded", "Too many requests in one minute"},
	"500":      {500, "server_error", "Internal server error"},
	"529":      {503, "server_is_overloaded", "Overloaded"},
	"credit":   {429, "insufficient_quota", "You exceeded your current quota"},
	"limit":    {429, "usage_limit_reached", "The usage limit has been reached"},
	"too-long": {400, "context_length_exceeded", "Your input exceeds the context window of this model. Please adjust your input and try again."},
}

func refuseResponses(w http.ResponseWriter, failure string, reset time.Time) {
	if failure == "drop" {
		panic(http.ErrAbortHandler)
	}
	refusal, known := responsesErrors[failure]
	if !known {
		refusal = responsesErrors["400"]
		refusal.message = "the mock knows no FAIL:" + failure
	}
	problem := object{"type": refusal.kind, "code": refusal.kind, "message": refusal.message}
	switch failure {
	case "429":
		w.Header().Set("Retry-After", "1")
	case "429-slow":
		w.Header().Set("Retry-After", "50")
	case "limit":
		problem["plan_type"], problem["resets_at"] = "plus", reset.Unix()
	}
	writeJSON(w, refusal.status, object{"error": problem})
}
