package worktree

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// This file makes one commit of all that an agent has done in its worktree.

// gathered is a commit with the work at HEAD and in the files.
type gathered struct {
	Change
	tree  string
	files snapshot
	// head is HEAD's commit, tip that of the task's branch, and taken one that was taken off the base.
	head, tip, taken string
}

// gather moves no ref, and changes no file.
func (t *tree) gather(ctx context.Context, base string) (all gathered, err error) {
	for revision, id := range map[string]*string{"HEAD": &all.head, heads + t.Branch: &all.tip, takenRefs + t.name: &all.taken} {
		if *id, err = t.git.find(ctx, revision); err != nil {
			return all, err
		}
	}
	parents, err := t.parents(ctx, cmp.Or(all.head, t.From, heads+base)) // HEAD is nowhere if its branch was deleted
	if err != nil {
		return all, err
	}
	if all.Start, err = t.startOf(ctx, parents, base); err != nil {
		return all, err
	}
	if all.files, err = t.snapshot(ctx, all.Start); err != nil {
		return all, cmp.Or(ctx.Err(), error(Refused{err.Error()}))
	}
	if all.tree, err = t.work(ctx, all.files, all.Start); err != nil {
		return all, err
	}
	message, parents, err := t.withoutLeaks(ctx, all, parents, base)
	if err != nil {
		return all, err
	}
	last, err := t.git.find(ctx, parents[0]+"^{tree}")
	if err != nil {
		return all, err
	}
	all.Head = all.head
	if last != all.tree || !slices.Equal(parents, []string{all.head}) {
		all.Head, err = t.git.commit(ctx, all.tree, message, parents...)
	}
	return all, err
}

// parents adds to head the other sides of a merge that the agent has not concluded.
func (t *tree) parents(ctx context.Context, head string) ([]string, error) {
	parents := []string{head}
	for other := range strings.FieldsSeq(readLine(t.file("MERGE_HEAD"))) {
		merged, err := t.git.contains(ctx, head, other)
		if err != nil {
			return nil, err
		}
		if !merged {
			parents = append(parents, other)
		}
	}
	return parents, nil
}

// startOf returns where the work on top of parents starts.
func (t *tree) startOf(ctx context.Context, parents []string, base string) (start string, err error) {
	head := parents[0]
	if len(parents) == 1 && t.Released && head == t.Start { // nothing has been committed since the last task
		return head, nil
	}
	if len(parents) > 1 {
		if head, err = t.git.commit(ctx, head+"^{tree}", "Merge", parents...); err != nil {
			return "", err
		}
	}
	recorded, err := t.followed(ctx, head, base)
	if err != nil {
		return "", err
	}
	change, err := t.repo.changeOf(ctx, recorded, head, base)
	return change.Start, err
}

// followed returns the newest commit that the agent has brought into its work from the
// base, which the user may have taken back by now, or from the base's upstream.
func (t *tree) followed(ctx context.Context, head, base string) (string, error) {
	start := t.From
	if start == "" || start == head {
		return start, nil
	}
	for _, from := range [][]string{{"--fork-point", heads + base}, {base + "@{upstream}"}} {
		point, _ := t.git.run(ctx, slices.Concat([]string{"merge-base"}, from, []string{head})...) // there may be none
		if point == "" || point == start {
			continue
		}
		// The base may also have had the task's own work for a time, on trial.
		own, err := t.ownCommits(ctx, point, start)
		if err != nil {
			return "", err
		}
		if later, _ := t.git.contains(ctx, point, start); later && len(own) == 0 {
			start = point
		}
	}
	return start, ctx.Err()
}

// withoutLeaks returns the message and the parents for a commit of the files. If the agent
// has committed something that is left out, such as a secret, one commit replaces its own.
func (t *tree) withoutLeaks(ctx context.Context, all gathered, parents []string, base string) (string, []string, error) {
	if len(t.Copied)+len(all.files.loose) == 0 {
		return t.ownMessage(savedSubject), parents, nil
	}
	added := []string{"log", "-z", "-c", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "--no-show-signature"}
	paths, err := t.git.list(ctx, slices.Concat(added, parents, []string{"^" + all.Start, "--"})...)
	if err != nil {
		return "", nil, err
	}
	leaked := func(path string) bool { return t.Copied[path] || covered(all.files.loose, path) }
	if !slices.ContainsFunc(paths, leaked) {
		return t.ownMessage(savedSubject), parents, nil
	}
	message, err := t.repo.AgentsMessage(ctx, Change{all.Start, parents[0]}, base, "")
	return cmp.Or(message, t.ownMessage(savedSubject)), []string{all.Start}, err
}

// joinLines adds the task's other lines of work: its branch, if the agent has left that,
// and what was taken off the base.
func (t *tree) joinLines(ctx context.Context, all gathered, base string) (Change, error) {
	head := all.Head
	for _, line := range []string{all.tip, all.taken} {
		if line == "" || line == all.head {
			continue
		}
		// HEAD has it already, even if the gathered commit has replaced the agent's own.
		has, err := t.git.contains(ctx, cmp.Or(all.head, head), line)
		if err == nil && !has {
			head, err = t.repo.join(ctx, head, line, t.ownMessage("Join two lines of work"))
		}
		if err != nil {
			return Change{}, err
		}
	}
	if head == all.Head {
		return all.Change, nil
	}
	return t.repo.changeOf(ctx, cmp.Or(t.From, all.Start), head, base)
}
