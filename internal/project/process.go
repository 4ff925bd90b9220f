package project

import (
	"os"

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
