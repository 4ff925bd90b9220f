package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/config"
)

// Sealed is a task's work, all committed on its branch.
type Sealed struct {
	Change
	LeftOut []LeftOut
	// OnBase has commits of its agent's that are on the base already, past every check.
	OnBase []string
}

// Refused is git's refusal of the files in an agent's worktree, which that agent can mend.
type Refused struct{ Cause string }

func (e Refused) Error() string { return e.Cause }

// Seal commits an agent's work on the task's branch, wherever the agent has left HEAD.
// With release it then takes the worktree off the branch, so that nothing that the agent
// does later is the task's. If the worktree has gone on to another task, Seal only
// returns the branch. Its error may be a Refused.
func (r *Repo) Seal(ctx context.Context, task Task, release bool, work config.Work) (Sealed, error) {
	t, err := r.take(ctx, folder(task.Agent), work.Base)
	if err != nil {
		return Sealed{}, err
	}
	defer t.unlock()
	if t.Branch != "" && t.Branch != task.Branch {
		return r.branchAsSealed(ctx, task, work.Base)
	}
	if err := t.mayHave(ctx, task.Branch); err != nil {
		return Sealed{}, err
	}
	t.Branch = task.Branch // it has none if it was deleted, and the agent went on in the new one
	t.From = task.Start
	sealed, replaced, err := t.commitWork(ctx, work.Base)
	if err != nil {
		return sealed, err
	}
	if sealed.OnBase, err = t.ownCommitsOn(ctx, work.Base, task.Start); err != nil {
		return sealed, err
	}
	if replaced {
		if _, err := t.runSetup(ctx, task, work); err != nil { // if the set-up fails, so will the check
			return sealed, err
		}
	}
	if release {
		err = t.detach(ctx, sealed.Head)
		t.Start = sealed.Head
		t.Released = true
	}
	return sealed, errors.Join(err, t.note())
}

// Preview returns the change that Seal would, and changes nothing.
func (r *Repo) Preview(ctx context.Context, task Task, base string) (Change, error) {
	t, whole := r.at(folder(task.Agent))
	if !whole || t.Branch != task.Branch || t.Released || t.Undo != "" || !exists(t.git.dir) {
		sealed, err := r.branchAsSealed(ctx, task, base)
		return sealed.Change, err
	}
	dir, remove, err := r.scratchDir()
	if err != nil {
		return Change{}, err
	}
	defer remove()
	t.scratchIndex = filepath.Join(dir, "index") // since it does not wait for the lock
	t.From = task.Start
	all, err := t.gather(ctx, base)
	if err != nil {
		return Change{}, err
	}
	return t.joinLines(ctx, all, base)
}

// branchAsSealed has no Head for a branch that is not made yet, or has been removed.
func (r *Repo) branchAsSealed(ctx context.Context, task Task, base string) (sealed Sealed, err error) {
	head, err := r.Tip(ctx, task.Branch)
	if err == nil && head != "" {
		sealed.Change, err = r.changeOf(ctx, task.Start, head, base)
	}
	return sealed, err
}

// save puts all the work in a worktree on a branch: its task's, or else a new one.
// The last snapshot is then that of the worktree's files.
func (t *tree) save(ctx context.Context, base string) error {
	if t.Branch != "" && !t.Released && t.mayHave(ctx, t.Branch) == nil {
		_, _, err := t.commitWork(ctx, base)
		return err
	}
	all, err := t.gather(ctx, base)
	if err != nil {
		return err
	}
	t.attribute(all.files.loose, noTask)
	taken, err := t.git.find(ctx, takenRefs+t.name)
	if err != nil {
		return err
	}
	for _, commit := range []string{all.Head, taken} {
		if commit == "" || commit == t.Start {
			continue
		}
		if err := t.repo.shelve(ctx, t.name, commit); err != nil {
			return err
		}
	}
	return t.dropTaken(ctx, taken)
}

// commitWork moves the task's branch to all of its work, and checks it out. It reports
// whether that took other files than those that were there.
func (t *tree) commitWork(ctx context.Context, base string) (sealed Sealed, replaced bool, err error) {
	all, err := t.gather(ctx, base)
	if err != nil {
		return sealed, false, err
	}
	if sealed.Change, err = t.joinLines(ctx, all, base); err != nil {
		return sealed, false, err
	}
	t.attribute(all.files.loose, t.Branch)
	t.From = sealed.Start
	t.Released = false
	elsewhere, err := t.elsewhere(ctx, sealed.Change, all.head)
	if err != nil {
		return sealed, false, err
	}
	sealed.LeftOut = append(t.leftOut(), elsewhere...)
	replaced = sealed.Head != all.Head
	if replaced {
		err = t.switchTo(ctx, t.Branch, sealed.Head)
		err = cmp.Or(err, copyIndex(t.file("index"), t.scratchIndex))
	} else {
		err = cmp.Or(t.attach(ctx, sealed.Head, all.tip), t.dropOperation(), t.stage(ctx, all))
	}
	if err != nil {
		return sealed, replaced, err
	}
	return sealed, replaced, errors.Join(t.dropTaken(ctx, all.taken), t.note())
}

// stage makes the agent's index that of the gathered commit.
func (t *tree) stage(ctx context.Context, all gathered) error {
	if all.tree != all.files.tree {
		return t.git.do(ctx, "reset", "-q")
	}
	// This saves git a look at every file.
	next := t.file("crux-index-next")
	if err := copyIndex(t.scratchIndex, next); err != nil {
		return err
	}
	return os.Rename(next, t.file("index"))
}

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
	message, parents, err := t.withoutLeaks(ctx, all, parents)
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

// followed returns the newest commit that the base has ever been at and the agent has
// brought into its work, since the user may have taken that one back by now.
func (t *tree) followed(ctx context.Context, head, base string) (string, error) {
	if t.From == "" || t.From == head {
		return t.From, nil
	}
	point, _ := t.git.run(ctx, "merge-base", "--fork-point", heads+base, head) // there may be none
	if point == "" || point == t.From {
		return t.From, nil
	}
	// The base may also have had the task's own work for a time, on trial.
	own, err := t.ownCommits(ctx, point, t.From)
	if err != nil || len(own) > 0 {
		return t.From, ctx.Err()
	}
	if later, err := t.git.contains(ctx, point, t.From); err != nil || !later {
		return t.From, ctx.Err()
	}
	return point, nil
}

// withoutLeaks returns the message and the parents for a commit of the files. If the agent
// has committed something that is left out, such as a secret, one commit replaces its own.
func (t *tree) withoutLeaks(ctx context.Context, all gathered, parents []string) (string, []string, error) {
	if len(t.Copied)+len(all.files.loose) == 0 {
		return t.ownMessage(savedSubject), parents, nil
	}
	paths, err := t.git.list(ctx, slices.Concat([]string{"log", "-z", "-c", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "--no-show-signature", "^" + all.Start}, parents, []string{"--"})...)
	if err != nil {
		return "", nil, err
	}
	leaked := func(path string) bool { return t.Copied[path] || covered(all.files.loose, path) }
	if !slices.ContainsFunc(paths, leaked) {
		return t.ownMessage(savedSubject), parents, nil
	}
	message, err := t.repo.AgentsMessage(ctx, Change{all.Start, parents[0]}, "")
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
