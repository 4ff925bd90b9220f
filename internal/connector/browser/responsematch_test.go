package browser

import (
	"fmt"
	"strings"
	"testing"
)

func TestAResponseIsShownOnlyWithItsLastWords(t *testing.T) {
	const answer = `You can merge the "parser" branch now, but only after the migration.`
	for _, format := range []string{"%s", "event: text\ndata: %s\n\n", `data: {"id":"c1","delta":{"content":%q},"finish_reason":null}` + "\n\n"} {
		var response strings.Builder
		for i := 0; i < len(answer); i += 3 {
			fmt.Fprintf(&response, format, answer[i:min(i+3, len(answer))])
		}
		for text, want := range map[string]bool{answer: true, answer + "\nCopy": true, answer[:len(answer)-10]: false, "": false} {
			if got := endsAs(response.String()+"\ndata: [DONE]\n\n", lettersOnly(text)); got != want {
				t.Errorf("sent as %q, %q gave %v", format, text, got)
			}
		}
	}
}
