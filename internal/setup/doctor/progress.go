package doctor

import (
	"fmt"
	"sync"
	"time"

	"crux/internal/task/gatelog"
	"crux/pkg/types"
)

const (
	pollInterval = 200 * time.Millisecond
	// reminderInterval is the time between two reports that a command is still running.
	reminderInterval = 30 * time.Second
)

// progressReporter reports the progress of the commands that CheckLive runs, by polling their logs.
type progressReporter struct {
	logDir   string
	since    time.Time
	progress func(text string)

	// started and ended count the runs whose start and end have been reported.
	started, ended int
	lastReport     time.Time
}

// follow reports each run's start and end until stop is called.
func (r *progressReporter) follow() (stop func()) {
	done := make(chan struct{})
	var follower sync.WaitGroup
	follower.Go(func() {
		for {
			select {
			case <-done:
				r.poll()
				return
			case <-time.After(pollInterval):
				r.poll()
			}
		}
	})
	return func() {
		close(done)
		follower.Wait()
	}
}

func (r *progressReporter) poll() {
	runs := gatelog.List(r.logDir, r.since)
	for r.ended < len(runs) {
		run := runs[r.ended]
		switch {
		case r.started == r.ended:
			r.progress("running " + run.Name)
			r.started++
			r.lastReport = time.Now()
		case run.Ended != nil:
			r.progress(run.Name + " " + run.Result())
			r.ended++
		case time.Since(r.lastReport) >= reminderInterval:
			elapsed := time.Since(run.Started).Round(time.Second)
			r.progress(fmt.Sprintf("%s has run for %s; its output is in %s", run.Name, elapsed, gatelog.LogPath(r.logDir, run.Number)))
			r.lastReport = time.Now()
		default:
			return
		}
	}
}

// failedLog returns the path of the failed run's log, or "" if none was kept.
func (r *progressReporter) failedLog() string {
	runs := gatelog.List(r.logDir, r.since)
	if len(runs) == 0 {
		return ""
	}
	return gatelog.LogPath(r.logDir, types.MostRelevantRun(runs).Number)
}
