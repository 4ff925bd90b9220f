package rules

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"strings"
	"sync"
	"time"

	"crux/pkg/types"
)

const (
	// minCPU is more than the rounding of a measurement, and than an idle server's housekeeping.
	minCPU = 50 * time.Millisecond
	// maxRemembered limits how many lines of a turn are remembered.
	maxRemembered = 10_000
)

// ProgressCheck is what the runner can cheaply find out about a silent agent.
type ProgressCheck struct {
	// Work is the result of plugins.Worker. A line program has Screen and History instead.
	Work    []string
	Screen  types.Screen
	History int
	// TouchedAt is when the agent last wrote to its plugins.LaunchContext.ProgressFile.
	TouchedAt time.Time
	// AwaitsTeam says that one of crux's tools or commands waits for a reply or a task on the agent's behalf.
	AwaitsTeam bool
}

// Effort holds the running totals of an agent's work.
type Effort struct {
	// CPU is the processor time of its commands.
	CPU time.Duration
	// Tokens are those in its transcript. Unlike the transcript's size, they do not grow with each failed request.
	Tokens int64
}

// showsWork reports whether the agent has worked in the time since an earlier measurement.
func (e Effort) showsWork(earlier Effort, elapsed time.Duration) bool {
	used := (e.CPU - earlier.CPU).Abs() // a daemon that exits takes its time out of the total
	return e.Tokens != earlier.Tokens || used >= minCPU && float64(used) >= minBusyCPU*float64(elapsed)
}

// shownProgress remembers what the checks of one turn have found. Anything that comes round again is no progress.
type shownProgress struct {
	lines     map[uint64]bool
	touchedAt time.Time
	// cursorRow and cursorLine are where a line program's output had got to.
	cursorRow  int
	cursorLine string
}

var (
	lineSeed = maphash.MakeSeed()
	// clockText matches a time of day, or a duration such as 1m 15s.
	clockText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\d+(?::\d\d)+(?:[.,]\d+)?|` +
			`(?:\d+(?:[.,]\d+)? ?(?:ms|[smhd]|(?:sec|second|min|minute|hr|hour)s?) ?)+\b`)
	})
	percentage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(?:\.\d+)? ?%`) })
)

// update takes in a check, and reports whether it shows anything new.
func (s *shownProgress) update(check ProgressCheck) (hasNews bool) {
	hasNews = s.lines == nil || !check.TouchedAt.Equal(s.touchedAt)
	s.touchedAt = check.TouchedAt
	if s.lines == nil || len(s.lines) > maxRemembered {
		s.lines = map[uint64]bool{}
	}
	lines := check.Work
	if check.Screen.Cursor != nil {
		lines = s.printedLines(check.Screen, check.History)
	}
	for _, line := range lines {
		// A spinner is made of symbols.
		hash := maphash.String(lineSeed, lettersOnly(withoutClocks(line)))
		hasNews = hasNews || !s.lines[hash]
		s.lines[hash] = true
	}
	return hasNews
}

// printedLines returns the work that a line program shows. Real output moves on, while an animation is drawn over
// itself. So text counts only if the cursor has left its row or the line has grown, except for a percentage.
func (s *shownProgress) printedLines(screen types.Screen, history int) (lines []string) {
	if screen.Cursor.Y >= len(screen.Lines) {
		return nil
	}
	printed := types.Screen{Lines: screen.Lines[:screen.Cursor.Y+1]}.Text()
	row := history + screen.Cursor.Y
	line := withoutClocks(screen.Lines[screen.Cursor.Y].Text)
	switch {
	case row != s.cursorRow:
		lines = strings.Split(printed, "\n")
	case s.cursorLine != "" && line != s.cursorLine && strings.HasPrefix(line, s.cursorLine):
		lines = []string{fmt.Sprintf("row %d length %d", row, len(line))}
	}
	s.cursorRow = row
	s.cursorLine = line
	return append(lines, strings.Join(percentage().FindAllString(printed, -1), " "))
}

func withoutClocks(text string) string { return clockText().ReplaceAllString(text, "") }
