package dash

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal"
	"crux/internal/api"
	"crux/pkg/types"
)

// gatesInterval is how often the gate runs of a moving task are polled, since they cause no events.
const gatesInterval = time.Second

// gateRuns is the tab with the log of one of a task's runs.
type gateRuns struct {
	runs []types.GateRun
	// selected is the number of the run that the person chose, or 0. shown is that of the run in text.
	selected, shown int
	text            []styled
}

// selectRun picks an earlier or a later run.
func (g *gateRuns) selectRun(by int) {
	at := slices.IndexFunc(g.runs, func(run types.GateRun) bool { return run.Number == cmp.Or(g.selected, g.shown) })
	if at >= 0 {
		g.selected = g.runs[min(max(at+by, 0), len(g.runs)-1)].Number
	}
}

// follow calls onChange whenever there is new text.
func (g *gateRuns) follow(m *model, t task, onChange func()) {
	selected := g.selected
	key := fmt.Sprint(t.ID, t.Updated.UnixNano(), selected, m.outages)
	isMoving := !t.Status.HasEnded() && !t.NeedsPerson
	m.follow("gates", key, func(ctx context.Context, apply func(func())) {
		var last gateRuns
		for {
			now, isNew := readRuns(ctx, m.client, t.ID, selected, last)
			if isNew {
				last = now
				apply(func() {
					g.runs = now.runs
					g.shown = now.shown
					g.text = now.text
					onChange()
				})
			}
			if !isMoving || !internal.Sleep(ctx, gatesInterval) {
				return
			}
		}
	})
}

// readRuns reads a log only if it may differ from the last.
func readRuns(ctx context.Context, client *api.Client, id string, selected int, last gateRuns) (now gateRuns, isNew bool) {
	found, err := api.GateLogs.Do(ctx, client, api.GateLogsRequest{ID: id})
	if err != nil {
		return gateRuns{text: []styled{{alarm, err.Error()}}}, true
	}
	now.runs = found.Gates
	if len(now.runs) == 0 {
		return gateRuns{text: []styled{{dim, "No gate has run for it."}}}, true
	}
	isUnchanged := func(a, b types.GateRun) bool { return a.Outcome == b.Outcome && a.Outcome != types.GateRunning }
	if slices.EqualFunc(now.runs, last.runs, isUnchanged) {
		return last, false
	}
	now.shown = cmp.Or(selected, types.MostRelevantRun(now.runs).Number)
	found, err = api.GateLogs.Do(ctx, client, api.GateLogsRequest{ID: id, Run: now.shown})
	if err != nil {
		return gateRuns{text: []styled{{alarm, err.Error()}}}, true
	}
	now.text = append(runLines(now.runs, now.shown), logLines(id, found.Gates[0])...)
	return now, true
}

// runLines lists the runs around the one that is shown.
func runLines(runs []types.GateRun, shown int) (lines []styled) {
	const room = 5
	at := slices.IndexFunc(runs, func(run types.GateRun) bool { return run.Number == shown })
	first := max(min(at-room/2, len(runs)-room), 0)
	for _, run := range runs[first:min(first+room, len(runs))] {
		style := cmp.Or(when(run.Outcome == types.GatePassed, green), when(run.Outcome == types.GateFailed, red), amber)
		text := fmt.Sprintf("%d/%d %s %.40s %s", run.Number, runs[len(runs)-1].Number,
			shortTime(run.Started), oneLine(run.Name), run.Result())
		if run.Number == shown {
			lines = append(lines, styled{style + ";" + bold, "▸ " + text})
		} else {
			lines = append(lines, styled{style, "  " + text})
		}
	}
	return append(lines, styled{})
}

// logLines returns a run's log, or only the start and the end of a long one.
func logLines(id string, run types.GateRun) (log []styled) {
	lines := strings.Split(strings.TrimSuffix(run.Text(), "\n"), "\n")[1:]
	for i, line := range lines {
		switch {
		case i < maxShownLines/2 || i >= len(lines)-maxShownLines/2:
			log = append(log, styled{when(i == 0, dim), truncateLine(line)})
		case i == maxShownLines/2:
			text := fmt.Sprintf("%d lines are left out. `crux task log %s --gates` has all.", len(lines)-maxShownLines, id)
			log = append(log, styled{amber, text})
		}
	}
	return log
}
