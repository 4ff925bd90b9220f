package supervisor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// frameInterval is the least time between two screens for one viewer, so that the
// runner of a pane that floods its output still has time for its work.
const frameInterval = 40 * time.Millisecond

// watchScreen returns an agent's screen once its version differs from request.After.
func (s *supervisor) watchScreen(ctx context.Context, request api.ScreenRequest) (api.Screen, error) {
	for {
		var nextFrame <-chan time.Time
		if request.After != "" {
			nextFrame = time.After(frameInterval)
		}
		_, inspection, err := s.inspectRunner(ctx, request.Name)
		if err != nil {
			return api.Screen{}, err
		}
		screen := screenOf(inspection.Screen)
		if screen.Version == request.After {
			select {
			case <-inspection.Changed:
			case <-ctx.Done():
				return screen, ctx.Err()
			}
		}
		if nextFrame != nil {
			<-nextFrame
		}
		if screen.Version != request.After {
			return screen, nil
		}
	}
}

func screenOf(shown types.Screen) api.Screen {
	screen := api.Screen{Lines: [][]api.Span{}, Width: shown.Width}
	rows := shown.Lines
	for len(rows) > 0 && strings.TrimSpace(rows[len(rows)-1].Text) == "" {
		rows = rows[:len(rows)-1]
	}
	for _, row := range rows {
		line := []api.Span{}
		for _, s := range row.Spans {
			line = append(line, api.Span{
				Text: types.StripControls(s.Text), Foreground: s.Foreground, Background: s.Background,
				Bold: s.Bold, Dim: s.Dim, Reverse: s.Reverse,
			})
		}
		screen.Lines = append(screen.Lines, line)
	}
	screen.Version = project.Key(fmt.Sprint(screen))
	return screen
}
