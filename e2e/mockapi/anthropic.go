package mockapi

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type object = map[string]any

func (s *Server) routeAnthropic(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/messages", s.serveAnthropic)
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, object{"input_tokens": 100})
	})
}

func (s *Server) serveAnthropic(w http.ResponseWriter, r *http.Request) {
	var body anthropicRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request := body.toRequest()
	tool := claudeTool
	next := s.answer(request)
	// The conversation stays too long, also for the request that would compact it.
	isTooLong := func(entry Entry) bool { return strings.Contains(entry.Text, "FAIL:too-long") }
	if slices.ContainsFunc(request.History, isTooLong) {
		next.failure = "too-long"
	}
	if isFromOpenCode(request) {
		tool = openCodeTool
		shortenOpenCodeRetries(w, next.failure)
	}
	if !s.awaitRelease(r.Context(), next.hold) {
		return
	}
	if next.failure != "" {
		refuseAnthropic(w, next.failure, s.LimitReset())
		return
	}

	content := object{"type": "text", "text": next.text}
	stop := "end_turn"
	if next.isCut {
		stop = "max_tokens"
	}
	if next.call != nil {
		name, input := tool(*next.call)
		content = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": name, "input": input}
		stop = "tool_use"
	}
	message := object{
		"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "model": body.Model,
		"content": []object{}, "usage": object{"input_tokens": 100, "output_tokens": 10},
	}
	if !body.Stream {
		message["content"] = []object{content}
		message["stop_reason"] = stop
		if s.awaitRelease(r.Context(), next.stall) {
			writeJSON(w, http.StatusOK, message)
		}
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, fields object) {
		event := object{"type": kind}
		maps.Copy(event, fields)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event))
		_ = http.NewResponseController(w).Flush() // an agent may hang up at any time
	}
	index := 0
	delta := func(kind, field, value string) {
		send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: value}})
	}
	send("message_start", object{"message": message})
	if next.think != "" {
		send("content_block_start", object{"index": index, "content_block": object{"type": "thinking", "thinking": ""}})
		if !s.think(r.Context(), next.think, func(thought string) { delta("thinking_delta", "thinking", thought) }) {
			return
		}
		delta("signature_delta", "signature", "bW9jaw==")
		send("content_block_stop", object{"index": index})
		index++
	}
	if next.call != nil {
		input := encode(content["input"])
		content["input"] = object{}
		send("content_block_start", object{"index": index, "content_block": content})
		delta("input_json_delta", "partial_json", input)
	} else {
		first, second := next.halves()
		send("content_block_start", object{"index": index, "content_block": object{"type": "text", "text": ""}})
		delta("text_delta", "text", first)
		if !s.awaitRelease(r.Context(), next.stall) {
			return
		}
		delta("text_delta", "text", second)
	}
	send("content_block_stop", object{"index": index})
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 10}})
	send("message_stop", nil)
}

// claudeTool gives the name and input of Claude Code's tool for a call.
func claudeTool(c call) (name string, input any) {
	switch c.keyword {
	case "BASH":
		return "Bash", object{"command": c.argument, "description": "Run a scripted command"}
	case "READ":
		return "Read", object{"file_path": c.argument}
	case "EDIT":
		path, before, after := c.edit()
		return "Edit", object{"file_path": path, "old_string": before, "new_string": after}
	case "WRITE":
		return "Write", object{"file_path": c.argument, "content": Written}
	case "ASK":
		options := []object{{"label": "This", "description": "The first way"}, {"label": "That", "description": "The other way"}}
		question := object{"question": c.argument, "header": "Choice", "multiSelect": false, "options": options}
		return "AskUserQuestion", object{"questions": []object{question}}
	}
	name, given, _ := strings.Cut(c.argument, " ")
	return name, json.RawMessage(cmp.Or(given, "{}"))
}

var anthropicErrors = map[string]struct {
	status        int
	kind, message string
}{
	"400":      {400, "invalid_request_error", "The mock refuses this request"},
	"401":      {401, "authentication_error", "invalid x-api-key"},
	"429":      {429, "rate_limit_error", "Too many requests in one minute"},
	"429-slow": {429, "rate_limit_error", "Too many requests in one minute"},
	"500":      {500, "api_error", "Internal server error"},
	"529":      {529, "overloaded_error", "Overloaded"},
	"credit":   {400, "invalid_request_error", "Your credit balance is too low"},
	"limit":    {429, "rate_limit_error", "The account has reached its usage limit"},
	"too-long": {400, "invalid_request_error", "prompt is too long: 1204811 tokens > 1000000 maximum"},
}

func refuseAnthropic(w http.ResponseWriter, failure string, reset time.Time) {
	refusal, known := anthropicErrors[failure]
	switch {
	case failure == "drop":
		panic(http.ErrAbortHandler) // net/http's way to close a connection unanswered
	case !known:
		refusal = anthropicErrors["400"]
		refusal.message = "the mock knows no FAIL:" + failure
	case failure == "429":
		w.Header().Set("Retry-After", "1")
	case failure == "429-slow":
		w.Header().Set("Retry-After", "50")
	case failure == "limit":
		w.Header().Set("X-Should-Retry", "false")
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(reset.Unix(), 10))
	}
	writeJSON(w, refusal.status, object{"type": "error", "error": object{"type": refusal.kind, "message": refusal.message}})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(value))
}

// encode can fail only on a script's own JSON, which the agent then reports.
func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(data)
}
