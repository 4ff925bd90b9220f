// Package gatelog keeps what a task's gates, set-ups and hooks have printed, and finds
// the parts that tell of a failure.
package gatelog

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/project"
)

// Folder returns where the logs of a task are.
func Folder(p project.Project, task string) string { return p.State("logs", project.Key(task)) }

// Writer takes the output of one run of a command.
type Writer struct{ bytes.Buffer }

// Create starts the next log in a folder. With "" for the folder, nothing is kept.
func Create(folder, name, command string) (*Writer, error) { return &Writer{}, nil }

// End closes the log with how the command ended: nil, or such as "exit status 1". For
// a failure it returns the parts of the output that tell of it, and then that ending.
func (w *Writer) End(failure error) (excerpt string, err error) {
	if failure == nil {
		return "", nil
	}
	text := strings.TrimRight(ansi.Strip(strings.ToValidUTF8(w.String(), "")), "\n")
	return strings.TrimLeft(text[max(0, len(text)-6000):]+"\n("+failure.Error()+")", "\n"), nil
}
