package traffic

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"crux/internal/store/sqlite/sqlitetest"
	"crux/pkg/types"
)

func TestReleasedStoresOpenWhole(t *testing.T) {
	const (
		address  = "https://api.example.com/v1/messages"
		request  = `{"model":"large","max_tokens":9,"messages":[{"role":"user","content":"Is it café?"}]}`
		response = `{"type":"message","role":"assistant","model":"large","content":[{"type":"text","text":"Yes."}],"stop_reason":"end_turn",` +
			`"usage":{"input_tokens":1,"output_tokens":2,"cache_read_input_tokens":3,"cache_creation_input_tokens":4}}`
	)
	at, header := time.Date(2026, 12, 26, 9, 0, 0, 0, time.UTC), http.Header{"Content-Type": {"application/json"}}
	write := func(t *testing.T, path string) {
		s := must(Open(path, 0))
		defer s.Close()
		addAndGet(t, s, Exchange{
			Agent: "dev", Started: at, FirstByte: 1500 * time.Microsecond, Duration: time.Second, Method: "POST", URL: address, Status: 200,
			RequestHeader: header, ResponseHeader: header, RequestBody: []byte(request), ResponseBody: []byte(response),
		})
		addAndGet(t, s, Exchange{Agent: "lead", Started: at, Method: "PUT", URL: "https://example.com/", RequestBody: []byte{0xff, 0}, Cut: true, Error: "reset"})
	}
	want := []Record{{
		Summary: Summary{
			ID: 1, Agent: "dev", Started: at, FirstByteMS: 1.5, DurationMS: 1000, Method: "POST", URL: address, Status: 200, API: "anthropic",
			Model: "large", Prompt: "Is it café?", Reply: "Yes.", StopReason: "end_turn", Tokens: types.Tokens{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4},
		},
		Request: Payload{Header: header, Body: request, Size: len(request)}, Response: Payload{Header: header, Body: response, Size: len(response)},
	}, {
		Summary: Summary{ID: 2, Agent: "lead", Started: at, Method: "PUT", URL: "https://example.com/", Cut: true, Error: "reset"},
		Request: Payload{Header: http.Header{}, Body: "/wA=", Encoding: "base64", Size: 2}, Response: Payload{Header: http.Header{}},
	}}
	fixtures := sqlitetest.Released{Name: "traffic", First: 1, Latest: len(migrations), Write: write}
	fixtures.Run(t, func(t *testing.T, format int, path string) {
		s := must(Open(path, 0))
		defer s.Close()
		var got []Record
		for _, summary := range must(s.List(t.Context(), Query{})) {
			got = append(got, must(s.load(t.Context(), summary.ID)))
		}
		if !reflect.DeepEqual(got, want) || addAndGet(t, s, Exchange{}).ID != 3 {
			t.Errorf("format %d, or its next id:\n got %+v\nwant %+v", format, got, want)
		}
	})
}
