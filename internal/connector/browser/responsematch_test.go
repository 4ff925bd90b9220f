package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
)

func TestAResponseIsShownOnlyWithItsLastWords(t *testing.T) {
	const answer = `You can merge the "parser" branch now, but only after the migration.`
	for _, format := range []string{"%s", "event: text\ndata: %s\n\n", `data: {"id":"c1","delta":{"content":%q},"finish_reason":null}` + "\n\n"} {
		var response strings.Builder
		for i := 0; i < len(answer); i += 3 {
			fmt.Fprintf(&response, format, answer[i:min(i+3, len(answer))])
		}
		for text, want := range map[string]bool{answer: true, answer + "\nCopy": true, answer[:len(answer)-10]: false, "": false} {
			if got := showsEnd(lettersOnly(text), responseTexts(response.String()+"\ndata: [DONE]\n\n")); got != want {
				t.Errorf("sent as %q, %q gave %v", format, text, got)
			}
		}
	}
}

func TestRequestsFollowsAGrowingResponse(t *testing.T) {
	request := &trackedRequest{}
	p := &Page{connection: &connection{}}
	p.requests.add(request)
	for _, step := range []struct {
		data, tail string
		shown      bool
	}{{"", "", false}, {`one\n`, "one ", true}, {"", "one ", true}, {"two", "one two", false}} {
		request.update(network.DataReceived.Method, networkEvent{Data: []byte(step.data)})
		if got := p.Requests("one")[0]; got.Tail != step.tail || got.Shown != step.shown {
			t.Errorf("after %q: %+v", step.data, got)
		}
	}
}
