package doctor

import (
	"fmt"
	"sync"
	"time"

	"crux/internal/task/gatelog"
	"crux/pkg/types"
)

const (
	lookEvery = 200 * time.Millisecond
	// remindEvery is how long a command runs between two words of it.
	remindEvery = 30 * time.Second
)

// runLog tells of the commands of one rehearsal, from their logs.
type runLog struct {
	folder   string
	since    time.Time
	progress func(text string)

	// started and ended count the runs that were told of, and reminded is when last.
	started, ended int
	reminded       time.Time
}

// follow reports each run's start and end until stop is called.
func (l *runLog) follow() (stop func()) {
	done := make(chan struct{})
	var follower sync.WaitGroup
	follower.Go(func() {
		for {
			select {
			case <-done:
				l.look()
				return
			case <-time.After(lookEvery):
				l.look()
			}
		}
	})
	return func() {
		close(done)
		follower.Wait()
	}
}

func (l *runLog) look() {
	runs := gatelog.List(l.folder, l.since)
	for l.ended < len(runs) {
		run := runs[l.ended]
		switch {
		case l.started == l.ended:
			l.progress("running " + run.Name)
			l.started++
			l.reminded = time.Now()
		case run.Ended != nil:
			l.progress(run.Name + " " + run.Result())
			l.ended++
		case time.Since(l.reminded) >= remindEvery:
			l.progress(fmt.Sprintf("%s has run for %s; its output is in %s", run.Name, time.Since(run.Started).Round(time.Second), gatelog.LogPath(l.folder, run.Number)))
			l.reminded = time.Now()
		default:
			return
		}
	}
}

// failed returns the log of the run that failed, or "" if none was kept.
func (l *runLog) failed() string {
	runs := gatelog.List(l.folder, l.since)
	if len(runs) == 0 {
		return ""
	}
	return gatelog.LogPath(l.folder, types.MostRelevantRun(runs).Number)
}
