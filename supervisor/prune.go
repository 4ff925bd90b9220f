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
	// pruneBatchDelay is the pause between two batches, so that the team's own work goes first.
	pruneBatchDelay = 20 * time.Millisecond
)

// prune removes old history at the start, every pruneInterval, and when `keep` changes.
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
		err = errors.Join(s.pruneStore(ctx), s.pruneLogs(ctx), s.pruneTraffic(ctx))
		if err != nil && ctx.Err() == nil {
			log.Printf("old history could not be removed: %v", err)
		}
	}
}

// pruneStore removes each batch in the loop, just after a commit. Nothing is staged at
// that point, so no `crux retry` can be reviving a message that the batch removes.
func (s *supervisor) pruneStore(ctx context.Context) error {
	var sweep store.PruneCursor
	for !sweep.Done() && internal.Sleep(ctx, pruneBatchDelay) {
		var err error
		stopErr := s.await(ctx, func() bool {
			sweep, err = s.store.Prune(sweep, time.Now(), s.config.Keep.Messages, s.config.Keep.Events)
			return true
		})
		if stopErr != nil {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneLogs removes old gate logs, except those of open tasks.
func (s *supervisor) pruneLogs(ctx context.Context) error {
	var open []string
	age, err := read(ctx, s, func() (time.Duration, bool) {
		for _, t := range s.tasks.board.List() {
			if !t.Status.HasEnded() {
				open = append(open, t.ID)
			}
		}
		return s.config.Keep.Events, true
	})
	if err != nil {
		return nil // the supervisor is stopping
	}
	return gatelog.Prune(s.host.Project, time.Now().Add(-age), open)
}

// pruneTraffic works outside the loop, since an agent's proxy may have the database locked.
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
	for internal.Sleep(ctx, pruneBatchDelay) {
		age, stopErr := read(ctx, s, func() (time.Duration, bool) { return s.config.Keep.Traffic, true })
		if stopErr != nil {
			break
		}
		hasMore, err := recorded.Prune(ctx, time.Now().Add(-age))
		if err != nil || !hasMore {
			return err
		}
	}
	return nil
}
