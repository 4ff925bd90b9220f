package supervisor

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"crux/internal"
	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/gatelog"
	"crux/internal/traffic"
)

const (
	pruneInterval = time.Hour
	// pruneBatchDelay parts two batches, so that the team's own work goes first.
	pruneBatchDelay = 20 * time.Millisecond
)

// prune removes old history at the start, each period, and when `keep` changes.
func (s *supervisor) prune(ctx context.Context) {
	var keep config.Keep
	for ctx.Err() == nil {
		period, cancel := context.WithTimeout(ctx, pruneInterval)
		last := keep
		changed, err := read(period, s, func() (config.Keep, bool) { return s.config.Keep, s.config.Keep != last })
		cancel()
		if err == nil {
			keep = changed
		} else if !errors.Is(err, context.DeadlineExceeded) {
			return
		}
		if err := errors.Join(s.pruneStore(ctx), s.pruneLogs(ctx), s.pruneTraffic(ctx)); err != nil && ctx.Err() == nil {
			log.Printf("old history stays for now: %v", err)
		}
	}
}

// pruneStore has the loop take each batch just after a commit. Nothing is staged
// then, so no retry can be bringing back a message that the batch removes.
func (s *supervisor) pruneStore(ctx context.Context) error {
	for sweep := (store.Sweep{}); !sweep.Done() && internal.Sleep(ctx, pruneBatchDelay); {
		var err error
		if stopped := s.await(ctx, func() bool {
			sweep, err = s.store.Prune(sweep, time.Now(), s.config.Keep.Messages, s.config.Keep.Events)
			return true
		}); stopped != nil {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneLogs removes the gates' old logs, but for those of open tasks.
func (s *supervisor) pruneLogs(ctx context.Context) error {
	var open []string
	age, err := read(ctx, s, func() (time.Duration, bool) {
		for _, t := range s.tasks.board.List() {
			if !t.Status.Ended() {
				open = append(open, t.ID)
			}
		}
		return s.config.Keep.Events, true
	})
	if err == nil {
		return gatelog.Prune(s.host.Project, time.Now().Add(-age), open)
	}
	return nil // the supervisor is stopping
}

// pruneTraffic stays out of the loop, since an agent's proxy may hold the file.
func (s *supervisor) pruneTraffic(ctx context.Context) error {
	path := s.host.Project.State(traffic.File)
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	recorded, err := traffic.Open(path, 0)
	if err != nil {
		return err
	}
	defer recorded.Close()
	for more := true; more && err == nil && internal.Sleep(ctx, pruneBatchDelay); {
		age, stopped := read(ctx, s, func() (time.Duration, bool) { return s.config.Keep.Traffic, true })
		if stopped != nil {
			break
		}
		more, err = recorded.Prune(ctx, time.Now().Add(-age))
	}
	return err
}
