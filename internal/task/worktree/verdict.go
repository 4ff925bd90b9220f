package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/project"
)

// A verdict records how a tree fared in the gates, so that it is not gated again. It holds only for the same
// settings and copied files. Each verdict is a small file, which is also the lock for finding that verdict out.
// One that is lost or cut short costs only another run of the gates.

const (
	// verdictFolder is inside the folder of the locks.
	verdictFolder = "_verdicts"
	// verdictLifetime is how long a verdict is kept.
	verdictLifetime = 7 * 24 * time.Hour

	passedText   = "passed"
	failedPrefix = "failed "
)

// SettingsDigest hashes the settings that decide whether a change passes. Tasks store it, so its form must not change.
func SettingsDigest(work config.Work) string {
	type gate struct {
		Name, Run string
		Timeout   time.Duration
	}
	var gates []gate
	for _, g := range work.Gates {
		gates = append(gates, gate{g.Name, g.Run, g.Timeout})
	}
	return project.Key(fmt.Sprintf("%q %q %v %t", work.Copy, work.Setup, gates, work.Hooks))
}

// verdicts are the verdicts under one set of conditions.
type verdicts struct {
	repo       *Repo
	conditions string
}

// currentVerdicts returns the verdicts that hold for a task's gates now. Call it before the files are copied:
// if one changes in between, the verdict is then filed under a state that never returns.
func (r *Repo) currentVerdicts(task Task, work config.Work) (verdicts, error) {
	copied, err := r.globProject(work.Copy)
	if err != nil {
		return verdicts{}, fmt.Errorf("worktrees.copy: %w", err)
	}
	conditions := fmt.Appendln(nil, SettingsDigest(work), task.IsConfined)
	for _, path := range slices.Sorted(maps.Keys(copied)) {
		conditions = fmt.Appendf(conditions, "%q %v\n", path, copied[path])
		info, err := os.Stat(filepath.Join(string(r.project), strings.TrimPrefix(path, r.prefix+"/")))
		if err == nil { // a link may lead nowhere
			conditions = fmt.Appendln(conditions, info.Size(), info.ModTime().UnixNano())
		}
	}
	return verdicts{repo: r, conditions: project.Key(string(conditions))}, nil
}

// verdict is the place of one tree's verdict.
type verdict struct {
	// name is the name of its lock, and path the same file.
	name, path string
}

// of returns the verdict of a commit's tree.
func (v verdicts) of(ctx context.Context, commit string) (verdict, error) {
	tree, err := v.repo.git.Output(ctx, "rev-parse", commit+"^{tree}")
	return v.ofTree(tree), err
}

func (v verdicts) ofTree(tree string) verdict {
	name := filepath.Join(verdictFolder, tree+"-"+v.conditions)
	return verdict{name: name, path: v.repo.project.State("worktrees", name)}
}

func (v verdict) hasPassed() bool { return readText(v.path) == passedText }

// failedGate returns the gate that the tree has failed, or "".
func (v verdict) failedGate() string {
	data, _ := os.ReadFile(v.path) // there may be none
	if gate, hasFailed := strings.CutPrefix(string(data), failedPrefix); hasFailed {
		return gate
	}
	return ""
}

func (v verdict) isNewerThan(t time.Time) bool {
	info, err := os.Stat(v.path)
	return err == nil && info.ModTime().After(t)
}

// record stores the verdict, and removes the old ones. failure is nil for a pass.
func (v verdict) record(failure *Failure) {
	text := passedText
	if failure != nil {
		text = failedPrefix + failure.Gate
	}
	folder := filepath.Dir(v.path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > verdictLifetime {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	_ = os.MkdirAll(folder, 0o700)
	_ = os.WriteFile(v.path, []byte(text), 0o600)
}

// unlessPassed calls runGates, unless a commit's tree has passed before. It records a pass.
func (v verdicts) unlessPassed(ctx context.Context, commit string, runGates func() (GateResult, error)) (GateResult, error) {
	known, err := v.of(ctx, commit)
	if err != nil || known.hasPassed() {
		return GateResult{}, err
	}
	result, err := runGates()
	if err == nil && result.Failure == nil {
		known.record(nil)
	}
	return result, err
}
