package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// While the user is on another branch, git lets an agent check out the base in its worktree and
// commit on it. This file takes such commits off the base again.

// watchInterval limits how long such a commit stays on the base.
const watchInterval = 500 * time.Millisecond

// GuardBase detaches every crux worktree that has the base checked out. If the base's latest moves
// were made from a crux worktree, it undoes them, and that worktree's next CommitWork picks up
// their commits. It changes no file. It returns notices for a person.
func (r *Repo) GuardBase(ctx context.Context, base string) (notices []string, err error) {
	unlock, err := r.lock(ctx, baseLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	adminDirs := r.adminDirs()
	for name, adminDir := range adminDirs {
		if readText(filepath.Join(adminDir, "HEAD")) != "ref: "+heads+base {
			continue
		}
		tip, err := r.baseTip(ctx, base)
		if err != nil {
			return nil, err
		}
		w, _ := r.load(name)
		w.git.Dir = adminDir // the worktree's folder may be gone
		if err := w.git.Run(ctx, "update-ref", "--no-deref", "HEAD", tip, tip); err != nil {
			return nil, err
		}
	}
	moves := r.movesSinceAdopted(base)
	if len(moves) == 0 || strings.HasPrefix(moves[len(moves)-1].action, reflogAction) {
		return nil, nil
	}
	for name, adminDir := range adminDirs {
		// git writes the same reflog entry for a branch and for the HEAD through which it was
		// moved.
		own := readReflog(filepath.Join(adminDir, "logs", "HEAD"))
		first := len(moves)
		for first > 0 && slices.Contains(own, moves[first-1]) {
			first--
		}
		if first == len(moves) {
			continue
		}
		before := moves[first].old
		after := moves[len(moves)-1].new
		if strings.Trim(before, "0") == "" || before == after {
			continue
		}
		if err := r.undoBaseMove(ctx, name, base, before, after); err != nil {
			return nil, err
		}
		notice := fmt.Sprintf("%s was moved to %.12s from the worktree %s without being checked; "+
			"crux has moved it back to %.12s, and keeps that work with the agent's", base, after, name, before)
		return []string{notice}, nil
	}
	return nil, nil
}

// undoBaseMove moves the base from after back to before, and keeps the removed commits in the
// worktree's ref under takenRefs.
func (r *Repo) undoBaseMove(ctx context.Context, name, base, before, after string) error {
	earlier, err := r.git.Resolve(ctx, takenRefs+name)
	if err != nil {
		return err
	}
	kept := after
	if earlier != "" {
		if kept, err = r.mergeCommits(ctx, after, earlier, "Join what was taken off "+base); err != nil {
			return err
		}
	}
	if err := r.moveRef(ctx, takenRefs+name, kept, earlier); err != nil {
		return err
	}
	return r.git.Run(ctx, "update-ref", "-m", reflogAction+": take back an agent's move", heads+base, before, after)
}

func (w *worktree) deleteTakenRef(ctx context.Context, commit string) error {
	if commit == "" {
		return nil
	}
	return w.git.Run(ctx, "update-ref", "-d", takenRefs+w.name, commit)
}

// WatchBase calls GuardBase whenever a base has moved, until ctx ends. bases returns their names.
func (r *Repo) WatchBase(ctx context.Context, bases func() []string, notify func(notice string)) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	checkedSizes := map[string]int64{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, branch := range bases() {
			info, err := os.Stat(r.reflogPath(branch))
			if err != nil || info.IsDir() || info.Size() == checkedSizes[branch] {
				continue
			}
			notices, err := r.GuardBase(ctx, branch)
			if err == nil { // after an error, such as a held git lock, the next tick tries again
				checkedSizes[branch] = info.Size()
			}
			for _, notice := range notices {
				notify(notice)
			}
		}
	}
}
