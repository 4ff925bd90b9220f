package story

import (
	"fmt"
	"strings"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

const (
	// maxExcerptBytes is how much an entry has of a text that can be read elsewhere, such as a message.
	maxExcerptBytes = 160
	maxLineBytes    = 1000
)

func oneLine(text string, length int) string {
	text = types.Truncate(text, 8*length) // a reply can be megabytes long
	return types.Truncate(strings.Join(strings.Fields(types.StripControls(text)), " "), length)
}

// splitLines returns the lines of a text that are not blank.
func splitLines(text string) (lines []string) {
	for line := range strings.Lines(types.StripControls(text)) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// quote returns an entry's Text and Lines for an introduction and a text that is shown in full.
func quote(intro, text string) (first string, rest []string) {
	lines := splitLines(text)
	if len(lines) == 0 {
		return intro, nil
	}
	return intro + ": " + strings.TrimSpace(lines[0]), lines[1:]
}

func describeDuration(took time.Duration) string {
	if took < 10*time.Second {
		return took.Round(100 * time.Millisecond).String()
	}
	return took.Round(time.Second).String()
}

func describeSpending(used api.Spending) string {
	if used.Cost == nil {
		return types.Count(int(used.Sum), "token")
	}
	return fmt.Sprintf("%s, cost %.4f", types.Count(int(used.Sum), "token"), *used.Cost)
}
