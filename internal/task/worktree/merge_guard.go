package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// git lets an agent check out the base in its worktree while the user is on another
// branch. This file keeps what the agent then commits off the base.

// ownAction starts what crux writes in a reflog.
const ownAction = "crux"

// watchInterval bounds how long such a commit stays on the base.
const watchInterval = 500 * time.Millisecond

// GuardBase takes every worktree of crux's off the base, and takes back the base's latest
// moves if they were made from one. Their commits go with that worktree's next Seal. No
// file changes. It returns what a person should be told.
func (r *Repo) GuardBase(ctx context.Context, base string) (notices []string, err error) {
	unlock, err := r.lock(ctx, baseLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	records := r.records()
	for name, record := range records {
		if readLine(filepath.Join(record, "HEAD")) != "ref: "+heads+base {
			continue
		}
		tip, err := r.baseTip(ctx, base)
		if err != nil {
			return nil, err
		}
		t, _ := r.at(name)
		t.git.dir = record // its folder may be gone
		if err := t.git.do(ctx, "update-ref", "--no-deref", "HEAD", tip, tip); err != nil {
			return nil, err
		}
	}
	moves := readLog(r.baseLog(base))
	if len(moves) == 0 || strings.HasPrefix(moves[len(moves)-1].action, ownAction) {
		return nil, nil
	}
	for name, record := range records {
		// git logs a move in the same words for the branch, and for the HEAD that made it.
		own := readLog(filepath.Join(record, "logs", "HEAD"))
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
		if err := r.takeBack(ctx, name, base, before, after); err != nil {
			return nil, err
		}
		return []string{fmt.Sprintf("%s was moved to %.12s from the worktree %s, past every check; crux has moved it back to %.12s, and keeps that work with the agent's", base, after, name, before)}, nil
	}
	return nil, nil
}

func (r *Repo) takeBack(ctx context.Context, name, base, before, after string) error {
	earlier, err := r.git.find(ctx, takenRefs+name)
	if err != nil {
		return err
	}
	kept := after
	if earlier != "" {
		if kept, err = r.join(ctx, after, earlier, "Join what was taken off "+base); err != nil {
			return err
		}
	}
	if err := r.move(ctx, takenRefs+name, kept, earlier); err != nil {
		return err
	}
	return r.git.do(ctx, "update-ref", "-m", ownAction+": take back an agent's move", heads+base, before, after)
}

func (t *tree) dropTaken(ctx context.Context, commit string) error {
	if commit == "" {
		return nil
	}
	return t.git.do(ctx, "update-ref", "-d", takenRefs+t.name, commit)
}

// WatchBase calls GuardBase whenever the branch that base returns has moved, until ctx ends.
func (r *Repo) WatchBase(ctx context.Context, base func() string, tell func(notice string)) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var guarded int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		branch := base()
		info, err := os.Stat(r.baseLog(branch))
		if err != nil || info.IsDir() || info.Size() == guarded {
			continue
		}
		notices, err := r.GuardBase(ctx, branch)
		if err == nil { // or git was at work there, and the next look does it
			guarded = info.Size()
		}
		for _, notice := range notices {
			tell(notice)
		}
	}
}

func (r *Repo) baseLog(base string) string { return filepath.Join(r.common, "logs", heads+base) }

// logEntry is a line of a reflog.
type logEntry struct{ old, new, who, action string }

func readLog(path string) (log []logEntry) {
	for line := range strings.Lines(readLine(path)) {
		var entry logEntry
		line, entry.action, _ = strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		entry.old, line, _ = strings.Cut(line, " ")
		entry.new, entry.who, _ = strings.Cut(line, " ")
		log = append(log, entry)
	}
	return log
}

// makesCommit matches the actions in a reflog that make a commit, and do not only go to one.
var makesCommit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:commit|revert|am\b|cherry-pick: [^f]|[^:]*\((?:pick|squash|fixup|reword|continue)\)|.*: Merge made by)`)
})

// ownCommits returns those that were made in this worktree, and that tip has but none of without.
func (t *tree) ownCommits(ctx context.Context, tip string, without ...string) ([]string, error) {
	without = slices.DeleteFunc(without, func(commit string) bool { return commit == "" })
	between, err := t.git.run(ctx, slices.Concat([]string{"rev-list", "--ignore-missing", tip, "--not"}, without, []string{"--"})...)
	if err != nil || between == "" {
		return nil, err
	}
	own := map[string]bool{}
	for _, entry := range readLog(t.file("logs/HEAD")) {
		if makesCommit().MatchString(entry.action) {
			own[entry.new] = true
		}
	}
	return slices.DeleteFunc(strings.Fields(between), func(id string) bool { return !own[id] }), nil
}

// ownCommitsOn finds those that reached the base in a way that GuardBase cannot tell from
// a person's, such as a push or a merge in the user's checkout.
func (t *tree) ownCommitsOn(ctx context.Context, base, start string) ([]string, error) {
	if start == "" {
		return nil, nil
	}
	return t.ownCommits(ctx, heads+base, start)
}
