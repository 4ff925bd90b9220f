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
	// reminderInterval is how long a command runs between two words of it.
	reminderInterval = 30 * time.Second
)

// progressReporter tells of the commands of one rehearsal, from their logs.
type progressReporter struct {
	logDir   string
	since    time.Time
	progress func(text string)

	// started and ended count the runs that were told of, and reminded is when last.
	started, ended int
	lastReport     time.Time
}

// follow reports each run's start and end until stop is called.
func (l *progressReporter) follow() (stop func()) {
	done := make(chan struct{})
	var follower sync.WaitGroup
	follower.Go(func() {
		for {
			select {
			case <-done:
				l.poll()
				return
			case <-time.After(pollInterval):
				l.poll()
			}
		}
	})
	return func() {
		close(done)
		follower.Wait()
	}
}

func (l *progressReporter) poll() {
	runs := gatelog.List(l.logDir, l.since)
	for l.ended < len(runs) {
		run := runs[l.ended]
		switch {
		case l.started == l.ended:
			l.progress("running " + run.Name)
			l.started++
			l.lastReport = time.Now()
		case run.Ended != nil:
			l.progress(run.Name + " " + run.Result())
			l.ended++
		case time.Since(l.lastReport) >= reminderInterval:
			l.progress(fmt.Sprintf("%s has run for %s; its output is in %s", run.Name, time.Since(run.Started).Round(time.Second), gatelog.LogPath(l.logDir, run.Number)))
			l.lastReport = time.Now()
		default:
			return
		}
	}
}

// failedLog returns the log of the run that failed, or "" if none was kept.
func (l *progressReporter) failedLog() string {
	runs := gatelog.List(l.logDir, l.since)
	if len(runs) == 0 {
		return ""
	}
	return gatelog.LogPath(l.logDir, types.MostRelevantRun(runs).Number)
}
