package host

import (
	"errors"
	"time"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

// ProgressFile is the file in an agent's folder whose time says when the agent last did something.
const ProgressFile = "progress"

// touchInterval keeps a flood of updates from costing a write each.
const touchInterval = 100 * time.Millisecond

// noteProgress tells the runner of an update that shows work, or a retry after a limit.
// The pane does not show them all, and an entry for each would cost the runner a sync.
func (h *host) noteProgress(update session.Update) {
	if h.dir == nil || time.Since(h.touchedAt) < touchInterval {
		return
	}
	switch update.Kind {
	case session.Text, session.Thought, session.Tool, session.Plan:
	default:
		if classifyError(errors.New(update.Text)) != types.EndLimited {
			return
		}
	}
	h.touchedAt = time.Now()
	_ = h.dir.WriteFile(ProgressFile, nil, 0o600) // the runner also looks at the pane
}
