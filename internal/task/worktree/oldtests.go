package worktree

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/task/oldtests"
	"crux/internal/task/worktree/git"
)

// oldTestsSuffix follows a command's name in the log of a run with the base's tests put back.
const oldTestsSuffix = " (old tests)"

// OldTestsFailure is how the base's tests fail on a change's code.
type OldTestsFailure struct {
	Failure
	// Files are the tests that were put back, and the new setup files that were taken out.
	Files []string
}

// testChanges is what a change does to tests. Each map gives the entries that undo it, by path.
type testChanges struct {
	// edited has the existing tests, and the new setup files that act on some. added has the other new files.
	edited, added map[string]string
	hasNewSetup   bool
}

// CheckOldTests runs the gates on a change that has passed them, with the tests of its start put back. It returns
// nil if those pass, and runs nothing if the change leaves them alone. It spares the tests that the patterns in
// files name.
func (r *Repo) CheckOldTests(ctx context.Context, task Task, change Change, files []string, work config.Work) (*OldTestsFailure, error) {
	if !slices.ContainsFunc(work.Gates, func(gate config.Gate) bool { return !oldtests.IsStyleGate(gate) }) {
		return nil, nil
	}
	tests, err := r.findTestChanges(ctx, change, files, oldtests.NewPaths(work.Tests.Paths))
	if err != nil || len(tests.edited) == 0 {
		return nil, err
	}
	// The new files go too: next to the old ones, a renamed test would be there twice, and a new one may lack its helper.
	all := maps.Clone(tests.added)
	maps.Copy(all, tests.edited)
	commit, err := r.commitWithEntries(ctx, change, all)
	if err != nil {
		return nil, err
	}
	patch, err := r.git.Output(ctx, "diff-tree", "-p", "-U0", "--diff-filter=a", commit, change.Head)
	if err != nil {
		return nil, err
	}
	failure, err := r.runOldTests(ctx, task, commit, !tests.hasNewSetup && oldtests.OnlyAddsTests(patch), work)
	if err != nil || failure == nil {
		return nil, err
	}
	// But the code may need a new file, as when a manifest lists it, or an old test wants a fixture for each command.
	if len(tests.added) > 0 && !failure.IsTimeout {
		if commit, err = r.commitWithEntries(ctx, change, tests.edited); err != nil {
			return nil, err
		}
		if again, err := r.runOldTests(ctx, task, commit, false, withoutRetries(work)); err != nil || again == nil {
			return nil, err
		}
	}
	return &OldTestsFailure{Failure: *failure, Files: slices.Sorted(maps.Keys(tests.edited))}, nil
}

func withoutRetries(work config.Work) config.Work {
	work.Gates = slices.Clone(work.Gates)
	for i := range work.Gates {
		work.Gates[i].Retries = 0
	}
	return work
}

// commitWithEntries returns a commit like a change's head, in which some paths have other entries.
func (r *Repo) commitWithEntries(ctx context.Context, change Change, entries map[string]string) (string, error) {
	tree, err := r.replaceEntries(ctx, change.Head, entries)
	if err != nil {
		return "", err
	}
	message, err := r.git.CommitMessage(ctx, change.Head)
	if err != nil {
		return "", err
	}
	return r.git.CommitTree(ctx, tree, message, change.Start)
}

// runOldTests runs the gates that may run tests on a commit, and returns the first failure of the tests.
// It records no verdict, since it passes over gates that the commit may fail.
func (r *Repo) runOldTests(ctx context.Context, task Task, commit string, onlyAddsTests bool, work config.Work) (*Failure, error) {
	all, err := r.currentVerdicts(task, work)
	if err != nil {
		return nil, err
	}
	known, err := all.of(ctx, commit)
	if err != nil || known.hasPassed() { // it is the base itself, if the task has changed only tests
		return nil, err
	}
	w, err := r.acquireFromPool(ctx, work.Base)
	if err != nil {
		return nil, err
	}
	defer w.release(ctx)
	w.logSuffix = oldTestsSuffix
	w.isExcused = func(f Failure) bool { return !oldtests.IsTestFailure(f.Gate, f.Output, onlyAddsTests) }
	work.Gates = slices.DeleteFunc(slices.Clone(work.Gates), oldtests.IsStyleGate)
	if failure, err := w.setUp(ctx, task, commit, work); err != nil || failure != nil {
		return failure, err
	}
	result, err := w.runGates(ctx, task, commit, work)
	return result.Failure, err
}

// findTestChanges runs one git command for a change that touches neither tests nor Rust.
func (r *Repo) findTestChanges(ctx context.Context, change Change, files []string, paths oldtests.Paths) (tests testChanges, err error) {
	changes, err := r.git.DiffTrees(ctx, change.Start, change.Head)
	if err != nil {
		return tests, err
	}
	tests.edited = map[string]string{}
	tests.added = map[string]string{}
	sources := map[string]git.FileChange{}
	for path, c := range changes {
		isTest := paths.IsTest(r.FromProject(path))
		switch {
		case isTest && git.IsAbsent(c.Old):
			tests.added[path] = c.Old
		case isTest:
			tests.edited[path] = c.Old
		case paths.MayHoldTests(r.FromProject(path)) && strings.HasPrefix(c.Old, "100") && strings.HasPrefix(c.New, "100"):
			sources[path] = c
		}
	}
	setup, err := r.findSetupFiles(ctx, change.Head, slices.Collect(maps.Keys(tests.added)), paths)
	if err != nil {
		return tests, err
	}
	if len(setup) > 0 || len(tests.edited) > 0 && len(files) > 0 {
		if err := r.weighAgainstStart(ctx, &tests, change.Start, setup, files, paths); err != nil {
			return tests, err
		}
	}
	return tests, r.restoreRustModules(ctx, change.Start, sources, tests.edited)
}

// findSetupFiles returns those of a commit's new test files that a test runner loads unasked.
func (r *Repo) findSetupFiles(ctx context.Context, commit string, added []string, paths oldtests.Paths) ([]string, error) {
	goTests := slices.DeleteFunc(slices.Clone(added), func(path string) bool { return !strings.HasSuffix(path, "_test.go") })
	setup, err := r.filesMatching(ctx, commit, goTests, "-E", oldtests.GoSetupPattern)
	for _, path := range added {
		if paths.IsSetup(r.FromProject(path)) {
			setup = append(setup, path)
		}
	}
	return setup, err
}

// weighAgainstStart counts the new setup files that act on existing tests as edits, and drops the edits that files names.
func (r *Repo) weighAgainstStart(ctx context.Context, tests *testChanges, start string, setup, files []string, paths oldtests.Paths) error {
	existing, err := r.ListFiles(ctx, start)
	if err != nil {
		return err
	}
	for i, path := range existing {
		existing[i] = r.FromProject(path)
	}
	for _, path := range setup {
		if paths.HasTestsAround(r.FromProject(path), existing) {
			tests.edited[path] = tests.added[path]
			delete(tests.added, path)
			tests.hasNewSetup = true
		}
	}
	named := paths.Named(files, existing)
	maps.DeleteFunc(tests.edited, func(path, _ string) bool { return named.Match(r.FromProject(path)) })
	return nil
}

// restoreRustModules adds to edited each source file whose own tests have changed, as it is with the old ones.
func (r *Repo) restoreRustModules(ctx context.Context, start string, sources map[string]git.FileChange, edited map[string]string) error {
	withTests, err := r.filesMatching(ctx, start, slices.Collect(maps.Keys(sources)), "-F", oldtests.RustModuleMark)
	if err != nil {
		return err
	}
	for _, path := range withTests {
		before, err := r.readEntry(ctx, sources[path].Old)
		if err != nil {
			return err
		}
		after, err := r.readEntry(ctx, sources[path].New)
		if err != nil {
			return err
		}
		restored := oldtests.RestoreModules(before, after)
		if restored == after {
			continue
		}
		id, err := r.git.WithInput(restored).Output(ctx, "hash-object", "-w", "--stdin")
		if err != nil {
			return err
		}
		mode, _, _ := strings.Cut(sources[path].New, " ")
		edited[path] = mode + " " + id
	}
	return nil
}

// readEntry returns the exact text of a file, given as "MODE ID".
func (r *Repo) readEntry(ctx context.Context, entry string) (string, error) {
	var text strings.Builder
	g := r.git
	g.Stdout = &text
	_, id, _ := strings.Cut(entry, " ")
	err := g.Run(ctx, "cat-file", "blob", id)
	return text.String(), err
}

// filesMatching returns those of a commit's files in which a line matches a pattern. syntax is an option of `git grep`.
func (r *Repo) filesMatching(ctx context.Context, commit string, files []string, syntax, pattern string) (matching []string, err error) {
	const filesPerCommand = 1000
	for some := range slices.Chunk(files, filesPerCommand) {
		found, err := r.git.List(ctx, append([]string{"grep", "-l", "-z", syntax, "-e", pattern, commit, "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		for _, name := range found {
			matching = append(matching, strings.TrimPrefix(name, commit+":"))
		}
	}
	return matching, nil
}

// FromProject returns a path of the repository as seen from the project's folder.
func (r *Repo) FromProject(path string) string {
	relative, _ := filepath.Rel(r.prefix, path) // both are relative
	return relative
}
