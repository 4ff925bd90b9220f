package project

import (
	"os"

	"crux/internal/proc"
)

// MarkPrefix starts the mark of every process that a project's agents run.
func (p Project) MarkPrefix() string { return p.ID() + "/" }

// RunningDir holds what a team's processes need until `crux down`, out of the reach of
// upgrades and of the cleaners of /tmp: crux itself, and the files of their marks.
func (p Project) RunningDir() string { return p.State("running") }

// OpenMark opens the file of a mark that extends the project's.
func (p Project) OpenMark(mark string) (*os.File, error) {
	return proc.OpenMark(p.RunningDir(), mark)
}
