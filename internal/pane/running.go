package pane

import (
	"os"

	"crux/internal/proc"
	"crux/internal/project"
)

// runningDir holds what a team's processes need until `crux down`, out of the reach of
// upgrades and of the cleaners of /tmp: crux itself, and the files of their marks.
func runningDir(p project.Project) string { return p.State("running") }

// OpenMark opens the file of a mark that extends the project's.
func OpenMark(p project.Project, mark string) (*os.File, error) {
	return proc.OpenMark(runningDir(p), mark)
}
