package project

import (
	"os"
	"path/filepath"

	"crux/internal/fileutil"
	"crux/internal/proc"
)

// MarkPrefix returns the start of the mark of every process that belongs to the project (see
// package proc).
func (p Project) MarkPrefix() string { return p.ID() + "/" }

// RunningDir returns the folder for what a team's processes need until `crux down`: a copy of crux,
// and the files of their marks. Upgrades and cleaners of /tmp do not touch it.
func (p Project) RunningDir() string { return p.State("running") }

// OpenMark opens the file of a mark that starts with MarkPrefix.
func (p Project) OpenMark(mark string) (*os.File, error) {
	return proc.OpenMark(p.RunningDir(), mark)
}

func (p Project) baselineFile(agent string) string {
	return filepath.Join(p.RunningDir(), "baseline-"+Key(agent))
}

// SaveBaseline records the processes that an agent has now, as those that no task has started.
func (p Project) SaveBaseline(agent string, root int, mark string) error {
	baseline, err := proc.TakeBaseline(root, mark)
	if err != nil {
		return err
	}
	return fileutil.WriteJSON(p.baselineFile(agent), baseline)
}

// Baseline returns what SaveBaseline has recorded. ok is false unless that is of the agent's running process.
func (p Project) Baseline(agent string) (baseline proc.Baseline, ok bool) {
	err := fileutil.ReadJSON(p.baselineFile(agent), &baseline)
	return baseline, err == nil && baseline.IsCurrent()
}
