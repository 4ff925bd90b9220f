package traffic

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestHAR(t *testing.T) {
	s, noon := newStore(t, 0), time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	keep(t, s, Exchange{Agent: "a", Started: noon.Add(time.Second), Method: "GET", URL: "https://a.test/", Error: "refused"})
	keep(t, s, Exchange{Agent: "b"})
	keep(t, s, Exchange{
		Agent: "a", Started: noon, FirstByte: 2 * time.Millisecond, Duration: 5 * time.Millisecond, Method: "POST", URL: "https://a.test/?q=a+b", Status: 200,
		RequestHeader: http.Header{"Content-Type": {"text/plain"}}, RequestBody: []byte("hi"), ResponseBody: []byte("\x00\xff"),
	})
	var out strings.Builder
	written := must(s.WriteHAR(t.Context(), &out, Query{Agent: "a"}, "1.0"))
	log := parse(out.String())[0].at("log")
	entries := log.list("entries")
	if written != 2 || len(entries) != 2 {
		t.Fatalf("wrote %d: %s", written, &out)
	}
	for _, pair := range [][2]string{
		{log.text("version") + log.source("creator"), `1.2{"name":"crux","version":"1.0"}`},
		{entries[0].text("startedDateTime"), "2026-01-02T12:00:00.000Z"},
		{entries[0].source("time") + entries[0].source("timings") + entries[0].source("cache"), `5{"receive":3,"send":0,"wait":2}{}`},
		{entries[0].source("request"), `{"bodySize":2,"cookies":[],"headers":[{"name":"Content-Type","value":"text/plain"}],"headersSize":-1,"httpVersion":"HTTP/1.1",` +
			`"method":"POST","postData":{"mimeType":"text/plain","text":"hi"},"queryString":[{"name":"q","value":"a b"}],"url":"https://a.test/?q=a+b"}`},
		{entries[0].source("response"), `{"bodySize":2,"content":{"encoding":"base64","mimeType":"application/octet-stream","size":2,"text":"AP8="},` +
			`"cookies":[],"headers":[],"headersSize":-1,"httpVersion":"HTTP/1.1","redirectURL":"","status":200,"statusText":"OK"}`},
		{entries[1].source("response", "status") + entries[1].text("_error") + entries[1].source("request", "postData"), "0refused"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got  %s\nwant %s", pair[0], pair[1])
		}
	}
}
