package dash

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"crux/internal"
	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// storyInterval is how often an open story is read again. Gate runs and tokens cause no events.
const storyInterval = time.Second

// taskStory is the tab with a task's story.
type taskStory struct {
	entries []types.StoryEntry
	err     error
}

var toneStyles = map[types.Tone]string{
	types.TonePlain: bold, types.ToneMuted: dim, types.ToneOK: green, types.ToneWarn: amber, types.ToneBad: red,
}

// follow calls onChange whenever the story has been read.
func (s *taskStory) follow(m *model, t task, onChange func()) {
	m.follow("story", fmt.Sprint(t.ID, t.Updated.UnixNano(), m.outages), func(ctx context.Context, apply func(func())) {
		for delay := time.Duration(0); internal.Sleep(ctx, delay); delay = storyInterval {
			history, err := api.TaskLog.Do(ctx, m.client, api.HistoryRequest{ID: t.ID, IsBrief: true})
			if isOutage(err) {
				continue
			}
			apply(func() {
				*s = taskStory{history.Story, err}
				onChange()
			})
		}
	})
}

// wrap returns the story at a width, with the date wherever that changes.
func (s *taskStory) wrap(id string, width int) (lines []string) {
	if s.err != nil {
		return paragraph(alarm, s.err.Error(), width)
	}
	lastDay := ""
	for _, entry := range s.entries {
		at := entry.Time.Local()
		if day := at.Format(time.DateOnly); day != lastDay {
			lastDay = day
			lines = append(lines, paint(dim, day))
		}
		lines = append(lines, drawStoryEntry(entry, width)...)
	}
	if format.IsFolded(s.entries) {
		lines = append(lines, "")
		lines = append(lines, paragraph(dim, "`crux task log "+types.ShellWord(id)+" --all` leaves nothing out.", width)...)
	}
	return lines
}

func drawStoryEntry(entry types.StoryEntry, width int) []string {
	heading := paint(dim, entry.Time.Local().Format(time.TimeOnly)) + " " + paint(toneStyles[entry.Tone], format.StoryLabel(entry))
	margin := ansi.StringWidth(heading)
	lines := paragraph("", truncateLine(entry.Text), width-margin)
	for _, detail := range entry.Lines {
		lines = append(lines, hardWrap("", truncateLine(detail), width-margin)...)
	}
	for i := range lines {
		lines[i] = heading + lines[i]
		heading = strings.Repeat(" ", margin)
	}
	return lines
}
