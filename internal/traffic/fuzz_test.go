package traffic

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/tools/txtar"
)

// Any exchange can be stored, and its key is not, wherever a body repeats it. § marks such a place.
func FuzzExchange(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.txtar")) {
		archive := must(txtar.ParseFile(path))
		f.Add(strings.TrimSpace(string(archive.Comment)), string(archive.Files[0].Data), string(archive.Files[1].Data))
	}
	f.Add("https://a.test/v1/messages?note=§", `{"model":"§","messages":[{"role":"user","content":"§`, "data: {\"error\":{\"message\":\"§\"}}\n\n")
	f.Fuzz(func(t *testing.T, url, request, response string) {
		const secret = "plumcakeplumcake"
		plant := strings.NewReplacer("§", secret).Replace
		record := newRecord(Exchange{
			URL: plant(url), RequestHeader: http.Header{"X-Api-Key": {secret}}, Status: 400,
			RequestBody: []byte(plant(request)), ResponseBody: []byte(plant(response)),
		})
		record.Call = decode(record)
		if stored, err := json.Marshal(record); err != nil || strings.Contains(string(stored), secret) {
			t.Errorf("stored as %s, %v", stored, err)
		}
	})
}

// A stream gives the values that were put into it, and still the earlier ones when it is cut.
func FuzzEvents(f *testing.F) {
	f.Add("{\"a\": [1,\n\"data: \\n\"]}", false, uint8(5))
	f.Add(`["text"]`, true, uint8(0))
	f.Fuzz(func(t *testing.T, text string, crlf bool, cut uint8) {
		_ = parseEvents(text)
		if !json.Valid([]byte(text)) || !startsAsJSON(text) {
			return
		}
		want := textOrJSON(gjson.Parse(text))
		event := "event: x\ndata: " + strings.ReplaceAll(text, "\n", "\ndata: ") + "\n: comment\n\n"
		if crlf {
			event = strings.ReplaceAll(event, "\n", "\r\n")
		}
		if got := parseEvents(event + event); len(got) != 2 || textOrJSON(got[0]) != want || textOrJSON(got[1]) != want {
			t.Errorf("got %v; want %v twice", got, want)
		}
		if got := parseEvents(event + event[:int(cut)%len(event)]); len(got) == 0 || textOrJSON(got[0]) != want {
			t.Errorf("cut, got %v; want %v first", got, want)
		}
	})
}
