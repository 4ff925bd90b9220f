package worktree

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"crux/internal/config"
)

// Sealed is a task's branch with all its work committed.
type Sealed struct {
	Head string
	// Empty says that it changes nothing.
	Empty bool
	// Conflicts are the files that still hold the markers of a merge.
	Conflicts []string
}

// Seal commits an agent's work on branch, wherever the agent has left HEAD. If its
// worktree has gone on to another task, Seal only describes the branch.
func (r *Repo) Seal(ctx context.Context, agent, branch, message string, work config.Work) (sealed Sealed, err error) {
	t, err := r.take(ctx, folder(agent), work.Base)
	if err != nil {
		return sealed, err
	}
	defer t.unlock()
	switch t.Branch {
	case "": // the worktree was deleted, and the agent may have gone on in the new one
		t.Branch = branch
		if err = t.seal(ctx, message, work); err == nil {
			_, err = t.begin(ctx, branch, false, work)
		}
	case branch:
		err = t.seal(ctx, message, work)
	}
	if err != nil {
		return sealed, err
	}
	return r.Describe(ctx, work.Base, branch)
}

// Describe returns a branch as it is.
func (r *Repo) Describe(ctx context.Context, base, branch string) (sealed Sealed, err error) {
	if sealed.Head, err = r.git.run(ctx, "rev-parse", "--verify", heads+branch); err != nil {
		return sealed, err
	}
	fork, err := r.git.fork(ctx, heads+base, sealed.Head)
	if err != nil {
		return sealed, err
	}
	changes, err := r.git.changes(ctx, fork, sealed.Head)
	if err != nil {
		return sealed, err
	}
	sealed.Empty = len(changes) == 0
	sealed.Conflicts, err = r.git.marked(ctx, fork, sealed.Head)
	return sealed, err
}

func (t *tree) seal(ctx context.Context, message string, work config.Work) error {
	if err := t.mayHave(ctx, t.Branch); err != nil {
		return err
	}
	commit, advanced, err := t.advance(ctx, message, work.Base)
	if err != nil || advanced {
		return err
	}
	// The agent has left the branch for another line of work, and the task is both.
	ref, err := t.repo.shelve(ctx, t.name, commit)
	if err != nil {
		return err
	}
	if err := t.enter(ctx, t.Branch, work.Base); err != nil {
		return err
	}
	if err := t.merge(ctx, ref); err != nil {
		return err
	}
	if _, _, err := t.advance(ctx, message, work.Base); err != nil {
		return err
	}
	_, err = t.furnish(ctx, work) // if the set-up fails now, so will the merge
	return err
}

// save puts all the work in a worktree on a branch: its task's, or else a new one.
func (t *tree) save(ctx context.Context, base string) (err error) {
	const message = "Save unfinished work"
	var commit string
	var advanced bool
	if t.Branch != "" && t.mayHave(ctx, t.Branch) == nil {
		commit, advanced, err = t.advance(ctx, message, base)
	} else {
		commit, _, err = t.gather(ctx, message, base)
	}
	if err == nil && !advanced && commit != t.Start {
		_, err = t.repo.shelve(ctx, t.name, commit)
	}
	return err
}

// advance gathers the work, and checks out the task's branch with it, if that
// drops nothing that the branch has. No file changes.
func (t *tree) advance(ctx context.Context, message, base string) (commit string, advanced bool, err error) {
	tip, err := t.git.find(ctx, heads+t.Branch)
	if err != nil {
		return "", false, err
	}
	commit, head, err := t.gather(ctx, message, base)
	if err != nil {
		return "", false, err
	}
	if tip != "" && tip != head {
		if onward, err := t.git.contains(ctx, cmp.Or(head, commit), tip); err != nil || !onward {
			return commit, false, err
		}
	}
	if commit != tip {
		if err := t.repo.move(ctx, heads+t.Branch, commit, tip); err != nil {
			return "", false, err
		}
	}
	if err := t.git.do(ctx, "symbolic-ref", "HEAD", heads+t.Branch); err != nil {
		return "", false, err
	}
	return commit, true, errors.Join(t.dropOperation(), t.git.do(ctx, "reset", "-q"))
}

// gather returns a commit with all the work in a worktree, and HEAD's. It moves no ref.
func (t *tree) gather(ctx context.Context, message, base string) (commit, head string, err error) {
	if head, err = t.git.find(ctx, "HEAD"); err != nil {
		return "", "", err
	}
	parents := []string{cmp.Or(head, heads+base)} // HEAD is nowhere if its branch was deleted
	for other := range strings.FieldsSeq(readLine(t.file("MERGE_HEAD"))) {
		if merged, err := t.git.contains(ctx, parents[0], other); err != nil {
			return "", "", err
		} else if !merged {
			parents = append(parents, other)
		}
	}
	fork, err := t.git.fork(ctx, append([]string{heads + base}, parents...)...)
	if err != nil {
		return "", "", err
	}
	files, err := t.work(ctx, fork)
	if err != nil {
		return "", "", err
	}
	if leaked, err := t.leaked(ctx, fork, parents); err != nil {
		return "", "", err
	} else if leaked {
		parents = []string{fork} // one commit replaces the agent's own
	}
	if last, err := t.git.find(ctx, parents[0]+"^{tree}"); err != nil || last == files && slices.Equal(parents, []string{head}) {
		return head, head, err
	}
	commit, err = t.git.commit(ctx, files, message, parents...)
	return commit, head, err
}

// leaked reports whether the agent has committed a copied file, which may be a secret.
func (t *tree) leaked(ctx context.Context, fork string, tips []string) (bool, error) {
	if len(t.Copied) == 0 {
		return false, nil
	}
	commits, err := t.git.run(ctx, append([]string{"rev-list", "^" + fork}, tips...)...)
	if err != nil || commits == "" {
		return false, err
	}
	paths, err := t.git.with(commits+"\n").list(ctx, "diff-tree", "--stdin", "-r", "-c", "-z", "--name-only", "--no-commit-id")
	return slices.ContainsFunc(paths, func(path string) bool { return t.Copied[path] }), err
}

// marked returns the files to which head adds the markers of a merge. Markers may
// also be a file's proper text, so without a merge only crux's own label counts.
func (g git) marked(ctx context.Context, base, head string) ([]string, error) {
	fork, err := g.fork(ctx, base, head)
	if err != nil {
		return nil, err
	}
	pattern := "^>>>>>>> " + heads
	if merge, err := g.run(ctx, "rev-list", "-1", "--merges", fork+".."+head); err != nil {
		return nil, err
	} else if merge != "" {
		pattern = "^(<<<<<<< HEAD|>>>>>>> " + heads + ")"
	}
	paths, err := g.list(ctx, "diff-tree", "-r", "-z", "-M", "--name-only", "--diff-filter=d", "-G"+pattern, fork, head)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	// -G also finds a file that has lost its markers.
	paths, err = g.list(ctx, append([]string{"grep", "-z", "-l", "-E", pattern, head, "--"}, paths...)...)
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], head+":")
	}
	return paths, err
}
