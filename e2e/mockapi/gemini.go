package mockapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// geminiSideJSON is a valid answer to every side request that wants JSON, such as the choice of a model.
const geminiSideJSON = `{"complexity_reasoning": "mock", "complexity_score": 1, "reasoning": "mock", "model_choice": "flash", "next_speaker": "user"}`

func (s *Server) routeGemini(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1beta/models/{call}", s.serveGemini)
}

func (s *Server) serveGemini(w http.ResponseWriter, r *http.Request) {
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	if method == "countTokens" {
		writeJSON(w, http.StatusOK, object{"totalTokens": 100})
		return
	}
	var body geminiRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	streamed := method == "streamGenerateContent"
	request := body.toRequest(model, !streamed)
	next := s.answer(request)
	read := geminiTokens(request)
	if !s.awaitRelease(r.Context(), next.hold) {
		return
	}
	switch {
	case next.failure != "":
		refuseGemini(w, next.failure, s.LimitReset())
		return
	case !streamed:
		if body.GenerationConfig.ResponseMimeType == "application/json" {
			next.text = geminiSideJSON
		}
		writeJSON(w, http.StatusOK, geminiChunk(object{"text": next.text}, read, "STOP"))
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(part object, finish string) {
		fmt.Fprintf(w, "data: %s\r\n\r\n", encode(geminiChunk(part, read, finish)))
		_ = http.NewResponseController(w).Flush() // an agent may hang up at any time
	}
	sendThought := func(thought string) { send(object{"text": thought, "thought": true}, "") }
	if next.think != "" && !s.think(r.Context(), next.think, sendThought) {
		return
	}
	if next.call != nil {
		name, args := geminiTool(*next.call)
		send(object{"functionCall": object{"name": name, "args": args}, "thoughtSignature": "bW9jaw=="}, "STOP")
		return
	}
	first, second := next.halves()
	send(object{"text": first}, "")
	finish := "STOP"
	if next.isCut {
		finish = "MAX_TOKENS"
	}
	if s.awaitRelease(r.Context(), next.stall) {
		send(object{"text": second}, finish)
	}
}

// FillsGemini is a text that makes the mock report its conversation as long as Gemini's context window.
const FillsGemini = "a text of a million tokens"

// geminiTokens returns the input tokens to report. They grow with the conversation, since Gemini CLI
// compresses one only if that saves tokens.
func geminiTokens(request Request) int {
	size := 0
	for _, entry := range request.History {
		if strings.Contains(entry.Text, FillsGemini) {
			return 1 << 20
		}
		if entry.Role == "assistant" {
			size += len(entry.Text)
		}
	}
	return max(size/4, 100)
}

func geminiChunk(part object, read int, finish string) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
	chunk := object{"candidates": []object{candidate}}
	if finish != "" {
		candidate["finishReason"] = finish
		chunk["usageMetadata"] = object{"promptTokenCount": read, "candidatesTokenCount": 10, "totalTokenCount": read + 10}
	}
	return chunk
}

// geminiTool gives the name and arguments of Gemini CLI's tool for a call.
func geminiTool(c call) (name string, args any) {
	switch c.keyword {
	case "BASH":
		return "run_shell_command", object{"command": c.argument, "description": "Run a scripted command"}
	case "READ":
		return "read_file", object{"file_path": c.argument}
	case "EDIT":
		path, before, after := c.edit()
		return "replace", object{"file_path": path, "instruction": "Change one line", "old_string": before, "new_string": after}
	case "WRITE":
		return "write_file", object{"file_path": c.argument, "content": Written}
	case "ASK":
		options := []object{{"label": "This", "description": "The first way"}, {"label": "That", "description": "The other way"}}
		return "ask_user", object{"questions": []object{{"question": c.argument, "header": "Choice", "type": "choice", "options": options}}}
	}
	name, given, _ := strings.Cut(c.argument, " ")
	return name, json.RawMessage(cmp.Or(given, "{}"))
}

var geminiErrors = map[string]struct {
	code            int
	status, message string
}{
	"400":      {400, "INVALID_ARGUMENT", "The mock refuses this request."},
	"401":      {401, "UNAUTHENTICATED", "The key is not valid."},
	"429":      {429, "RESOURCE_EXHAUSTED", "Too many requests in one minute."},
	"429-slow": {429, "RESOURCE_EXHAUSTED", "Too many requests in one minute."},
	"500":      {500, "INTERNAL", "An internal error has occurred."},
	"529":      {503, "UNAVAILABLE", "The model is overloaded."},
	"credit":   {403, "PERMISSION_DENIED", "Billing is not enabled for this project."},
	"limit":    {429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."},
	"too-long": {400, "INVALID_ARGUMENT", "The input token count (1204811) exceeds the maximum number of tokens allowed (1048576)."},
}

func refuseGemini(w http.ResponseWriter, failure string, reset time.Time) {
	refusal, known := geminiErrors[failure]
	details := []object{}
	retryIn := func(delay time.Duration) {
		details = append(details, object{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": fmt.Sprintf("%.0fs", delay.Seconds())})
	}
	switch {
	case failure == "drop":
		panic(http.ErrAbortHandler) // net/http's way to close a connection unanswered
	case !known:
		refusal = geminiErrors["400"]
		refusal.message = "the mock knows no FAIL:" + failure
	case failure == "429":
		retryIn(time.Second)
	case failure == "429-slow":
		retryIn(50 * time.Second)
	case failure == "limit":
		// With this reason, Gemini CLI gives up at once, and shows the reset time only in its dialog.
		details = append(details, object{
			"@type": "type.googleapis.com/google.rpc.ErrorInfo", "domain": "cloudcode-pa.googleapis.com", "reason": "QUOTA_EXHAUSTED",
		})
		retryIn(max(time.Until(reset), 0) + time.Second)
	}
	writeJSON(w, refusal.code, object{"error": object{"code": refusal.code, "status": refusal.status, "message": refusal.message, "details": details}})
}
