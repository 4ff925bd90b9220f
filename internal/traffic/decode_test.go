package traffic

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// sample is a call in testdata: the comment is its URL, and each file whose name
// starts with "response" is a form of the same answer.
type sample struct {
	name, url, request, response, want string
}

func samples(t *testing.T) (all []sample) {
	for _, path := range must(filepath.Glob("testdata/*.txtar")) {
		archive, files := must(txtar.ParseFile(path)), map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = string(file.Data)
		}
		for name, response := range files {
			if strings.HasPrefix(name, "response") {
				all = append(all, sample{path + " " + name, strings.TrimSpace(string(archive.Comment)), files["request"], response, files["want"]})
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("there are no samples")
	}
	return all
}

func describe(r Record) string {
	c := r.Call
	text := fmt.Sprintf("%s %s %v %s %+v\nsystem %q\n", c.API, c.Model, c.Tools, c.StopReason, c.Tokens, c.System)
	for _, e := range append(c.Entries, c.Answer) {
		text += fmt.Sprintf("%s %q %q %v %v\n", e.Role, e.Text, e.Thinking, e.ToolCalls, e.ToolResults)
	}
	return text + r.Prompt + " => " + r.Reply + "\n"
}

func TestEachAPIDecodesStreamedOrNot(t *testing.T) {
	s := newStore(t, 0)
	for _, c := range samples(t) {
		record := addAndGet(t, s, Exchange{URL: c.url, Status: 200, RequestBody: []byte(c.request), ResponseBody: []byte(c.response)})
		if got := describe(record); got != c.want || record.Tokens != record.Call.Tokens || record.Error != "" {
			t.Errorf("%s: error %q, got\n%swant\n%s", c.name, record.Error, got, c.want)
		}
		if call := toJSON(record.Call); strings.Contains(call, "null") {
			t.Errorf("%s has a null for a list: %s", c.name, call)
		}
	}
}

func TestACutCallKeepsWhatCame(t *testing.T) {
	for _, c := range samples(t) {
		cut := func(request, response int) *Call {
			return decode(Record{Summary: Summary{URL: c.url}, Request: Payload{Body: c.request[:request]}, Response: Payload{Body: c.response[:response]}})
		}
		call := cut(strings.Index(c.request, "the files"), strings.Index(c.response, "ere."))
		if len(call.Entries) != 1 || call.Entries[0].Text != "List " || call.Answer.Text != "Hello th" {
			t.Errorf("%s gave %+v", c.name, call)
		}
		whole := cut(len(c.request), len(c.response))
		for at := 0; at < len(c.response); at += 23 {
			if call := cut(min(at, len(c.request)), at); call != nil && !strings.HasPrefix(whole.Answer.Text, call.Answer.Text) {
				t.Errorf("%s, cut at %d, answers %q", c.name, at, call.Answer.Text)
			}
		}
	}
}

func TestErrorsAndOddBodies(t *testing.T) {
	const asked = `{"model":"m"}`
	for _, c := range []struct{ path, request, response, api, err string }{
		{"/v1/messages", asked, `{"type":"error","error":{"type":"rate_limit_error","message":"Slow"}}`, "anthropic", "rate_limit_error: Slow"},
		{"/v1/messages", asked, ": hi\n\nevent: error\ndata: {\"type\":\"error\",\ndata: \"error\":{\"message\":\"Busy\"}}\n\n", "anthropic", "Busy"},
		{"/v1/responses", asked, `data: {"type":"response.failed","response":{"error":{"code":"server_error","message":"Oops"}}}`, "openai-responses", "server_error: Oops"},
		{"/v1/responses", asked, `data: {"type":"error","code":"bad","message":"No"}`, "openai-responses", "bad: No"},
		{"/codex/responses", asked, `{"detail":"Unknown model"}`, "openai-responses", "Unknown model"},
		{"/chat/completions", asked, `{"error":{"type":"invalid","code":null,"message":"No"}}`, "openai-chat", "invalid: No"},
		{"/models/m:generateContent", "", `[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Slow"}}]`, "gemini", "RESOURCE_EXHAUSTED: Slow"},
		{"/oauth/token", "", `{"error":"invalid_grant"}`, "", "invalid_grant"},
		{"/v1/messages", `{"model":"m","messages":7,"tools":[null,[]]}`, "<html>Bad gateway", "anthropic", ""},
		{"/v1/messages", strings.Repeat("[", 50_000), "\x00\xff", "", ""},
		{"/v1/responses", `{"model":"m",` + strings.Repeat(`"tools":[{`, 2000), "", "openai-responses", ""},
		{"/v1/messages/count_tokens", asked, `{"input_tokens":3}`, "", ""},
		{"/chat/room/messages", `{"text":"hi"}`, `{"ok":true}`, "", ""},
	} {
		got := newRecord(Exchange{URL: "https://a.test" + c.path, Status: 400, RequestBody: []byte(c.request), ResponseBody: []byte(c.response)})
		if got.API != c.api || got.Error != c.err {
			t.Errorf("%s with %s is %q with error %q", c.path, c.response, got.API, got.Error)
		}
	}
}
