package mockapi

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestDecide(t *testing.T) {
	for _, test := range []struct {
		text              string
		results, refusals int
		want              answer
		call              call
	}{
		{text: "hello", want: answer{text: DefaultReply}},
		{text: `HOLD:a SAY:one\ntwo FAIL:500 `, want: answer{hold: "a", text: "one\ntwo FAIL:500"}},
		{text: "STALL:b LONG:2", want: answer{stall: "b", text: LongReply(2)}},
		{text: "FAIL:401", refusals: 9, want: answer{failure: "401", text: DefaultReply}},
		{text: "FAIL:429*2 SAY:ok", refusals: 1, want: answer{failure: "429", text: "ok"}},
		{text: "FAIL:429*2 SAY:ok", refusals: 2, want: answer{text: "ok"}},
		{text: "WRITE:a BASH:ls -l\nSAY:ok", results: 1, want: answer{text: "ok"}, call: call{"BASH", "ls -l"}},
		{text: "WRITE:a BASH:ls -l\nSAY:ok", results: 2, want: answer{text: "ok"}},
		{text: `TOOL:send {"text": "SAY:hi"} SAY:ok`, want: answer{text: "ok"}, call: call{"TOOL", `send {"text": "SAY:hi"}`}},
	} {
		got := decide(Request{Text: test.text, Results: make([]string, test.results)}, test.refusals)
		var called call
		if got.call != nil {
			called, got.call = *got.call, nil
		}
		if got != test.want || called != test.call {
			t.Errorf("%q: %+v calling %v; want %+v calling %v", test.text, got, called, test.want, test.call)
		}
	}
}

func TestStalledTurnIsRecordedAndReleased(t *testing.T) {
	mock := Start()
	defer mock.Close()
	response, err := http.Post(mock.URL+"/v1/messages", "application/json", strings.NewReader(`{
		"model": "m", "stream": true, "system": "Lead.", "tools": [{"name": "Bash"}],
		"messages": [{"role": "user", "content": [
			{"type": "text", "text": "STALL:a LONG:2"}, {"type": "text", "text": "<system-reminder>FAIL:500"}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	request, err := mock.Wait(t.Context(), Containing("STALL"))
	history := []Entry{{"user", "STALL:a LONG:2"}, {"note", "<system-reminder>FAIL:500"}}
	if err != nil || request.Model != "m" || request.System != "Lead." || !slices.Equal(request.History, history) {
		t.Errorf("recorded %+v, %v", request, err)
	}

	stream := bufio.NewReader(response.Body)
	for line := ""; !strings.Contains(line, "Row 1"); {
		if line, err = stream.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	mock.Release("a")
	if rest, err := io.ReadAll(stream); err != nil || !strings.Contains(string(rest), "Row 2") || !strings.Contains(string(rest), "end_turn") {
		t.Errorf("after the release: %s, %v", rest, err)
	}
}

func TestSideRequestsAreNotScripted(t *testing.T) {
	mock := Start()
	defer mock.Close()
	response, err := http.Post(mock.URL+"/v1/messages", "application/json",
		strings.NewReader(`{"messages": [{"role": "user", "content": "Give a title to: FAIL:500"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if requests := mock.Requests(); response.StatusCode != http.StatusOK || len(requests) != 1 || !requests[0].IsSide {
		t.Errorf("status %d, requests %+v", response.StatusCode, requests)
	}
}
