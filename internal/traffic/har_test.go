package traffic

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestHAR(t *testing.T) {
	s, noon := newStore(t, 0), time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	addAndGet(t, s, Exchange{Agent: "a", Started: noon.Add(time.Second), Method: "GET", URL: "https://a.test/", Error: "refused"})
	addAndGet(t, s, Exchange{Agent: "b"})
	addAndGet(t, s, Exchange{
		Agent: "a", Started: noon, FirstByte: 2 * time.Millisecond, Duration: 5 * time.Millisecond, Method: "POST", URL: "https://a.test/?q=a+b", Status: 200,
		RequestHeader: http.Header{"Content-Type": {"text/plain"}}, RequestBody: []byte("hi"), ResponseBody: []byte("\x00\xff"),
	})
	var out strings.Builder
	written := must(s.WriteHAR(t.Context(), &out, Query{Agent: "a"}, "1.0"))
	get := func(path string) string { return textOrJSON(gjson.Get(out.String(), "log."+path)) }
	if written != 2 || get("entries.#") != "2" {
		t.Fatalf("wrote %d: %s", written, &out)
	}
	for _, pair := range [][2]string{
		{get("version") + get("creator"), `1.2{"name":"crux","version":"1.0"}`},
		{get("entries.0.startedDateTime"), "2026-01-02T12:00:00.000Z"},
		{get("entries.0.time") + get("entries.0.timings") + get("entries.0.cache"), `5{"receive":3,"send":0,"wait":2}{}`},
		{get("entries.0.request"), `{"bodySize":2,"cookies":[],"headers":[{"name":"Content-Type","value":"text/plain"}],"headersSize":-1,"httpVersion":"HTTP/1.1",` +
			`"method":"POST","postData":{"mimeType":"text/plain","text":"hi"},"queryString":[{"name":"q","value":"a b"}],"url":"https://a.test/?q=a+b"}`},
		{get("entries.0.response"), `{"bodySize":2,"content":{"encoding":"base64","mimeType":"application/octet-stream","size":2,"text":"AP8="},` +
			`"cookies":[],"headers":[],"headersSize":-1,"httpVersion":"HTTP/1.1","redirectURL":"","status":200,"statusText":"OK"}`},
		{get("entries.1.response.status") + get("entries.1._error") + get("entries.1.request.postData"), "0refused"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got  %s\nwant %s", pair[0], pair[1])
		}
	}
}
