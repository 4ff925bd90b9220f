package mockapi

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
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
	request, pending := body.toRequest()
	next := s.answer(request)
	if !s.awaitRelease(r.Context(), next.hold) {
		return
	}
	if next.failure != "" {
		refuseResponses(w, next.failure, s.LimitReset())
		return
	}
	if pending.cell != "" {
		next.call = &call{"TOOL", "wait " + encode(object{"cell_id": pending.cell})}
	}
	var toolCall object
	if next.call != nil {
		var err error
		toolCall, err = body.offeredTools().item(*next.call, pending.escalate)
		if err != nil {
			writeJSON(w, http.StatusBadRequest, object{"error": object{"type": "invalid_request_error", "message": err.Error()}})
			return
		}
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = "response." + kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		_ = http.NewResponseController(w).Flush() // an agent may hang up at any time
	}
	response := object{"id": "resp_" + rand.Text()}
	send("created", object{"response": response})
	if next.think != "" {
		item := object{"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []object{}}
		send("output_item.added", object{"item": item})
		sendThought := func(thought string) {
			send("reasoning_summary_text.delta", object{"item_id": item["id"], "summary_index": 0, "delta": thought})
		}
		if !s.think(r.Context(), next.think, sendThought) {
			return
		}
		send("output_item.done", object{"item": item})
	}
	if toolCall != nil {
		send("output_item.done", object{"item": toolCall})
	} else {
		item := object{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []object{}}
		first, second := next.halves()
		send("output_item.added", object{"item": item})
		send("output_text.delta", object{"item_id": item["id"], "delta": first})
		if !s.awaitRelease(r.Context(), next.stall) {
			return
		}
		send("output_text.delta", object{"item_id": item["id"], "delta": second})
		item["content"] = []object{{"type": "output_text", "text": next.text}}
		send("output_item.done", object{"item": item})
	}
	response["usage"] = object{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
	if next.isCut && toolCall == nil {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
		send("incomplete", object{"response": response})
		return
	}
	send("completed", object{"response": response})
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
		problem["plan_type"] = "plus"
		problem["resets_at"] = reset.Unix()
	}
	writeJSON(w, refusal.status, object{"error": problem})
}
