// Package demo runs a team of scripted agents through a small job. Only the
// agents are scripted: the supervisor, the panes, the regex plugin and the routes
// are the real ones, and the story is told from the event log.
package demo

import (
	"cmp"
	"context"
	_ "embed" // for the team file
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"crux/internal/api"
	"crux/internal/setup"
	"crux/pkg/types"
	"crux/supervisor"
)

//go:embed team.yaml
var teamFile []byte

// jobTimeout is many times what the job takes, for a machine under load.
const jobTimeout = time.Minute

// Result is what happened in one run.
type Result struct {
	// OK says that the job's result is right and that all was cleaned up.
	OK       bool    `json:"ok"`
	Scripted bool    `json:"scripted"`
	Seconds  float64 `json:"seconds"`
	// Folder is where the team worked. It no longer exists.
	Folder string `json:"folder"`
	// File names what the team wrote, and Content is its text.
	File       string          `json:"file"`
	Content    string          `json:"content"`
	RateLimits int             `json:"rate_limits"`
	Crashes    int             `json:"crashes"`
	Steps      []Step          `json:"steps"`
	Messages   []types.Message `json:"messages"`
}

// Run does the job, and calls show for each step as it happens. However it ends,
// it leaves nothing behind. It takes the CRUX_* variables out of this process's
// environment, since they are meant for another team.
func Run(ctx context.Context, show func(Step) error) (result Result, err error) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "CRUX_") {
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
	result = Result{Scripted: true, File: totalsFile, Steps: []Step{}, Messages: []types.Message{}}
	p, err := setup.NewTempProject("demo")
	if err != nil {
		return result, err
	}
	result.Folder = string(p)
	d := &driver{Result: &result, client: api.NewClient(p), show: show, startedAt: time.Now()}
	// A start or a stop that was cut short would leave processes behind.
	uncancelled := context.WithoutCancel(ctx)
	defer func() {
		_, stopErr := supervisor.Stop(uncancelled, d.client, "")
		err = errors.Join(err, stopErr, setup.RemoveTempProject(p))
		result.OK, result.Seconds = err == nil, d.elapsedSeconds(time.Now())
	}()

	path := filepath.Join(result.Folder, ".crux", "config.yaml")
	want, err := writeOrders(result.Folder)
	if err = errors.Join(err, writeTeam(result.Folder, path)); err != nil {
		return result, err
	}
	if _, err := supervisor.Ensure(uncancelled, d.client, supervisor.Options{Config: path}); err != nil {
		return result, cmp.Or(ctx.Err(), err) // a Ctrl-C also reaches a supervisor that has yet to leave the terminal
	}
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	if err := d.runJob(ctx); errors.Is(err, context.DeadlineExceeded) {
		return result, fmt.Errorf("the job did not end within %s (%w); `crux doctor` checks this machine", jobTimeout, err)
	} else if err != nil {
		return result, err
	}
	result.Content, err = checkTotals(result.Folder, want)
	return result, err
}

// writeTeam links this program into the folder, so that the team file needs no path.
func writeTeam(dir, path string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(os.Symlink(executable, filepath.Join(dir, "crux")), os.WriteFile(path, teamFile, 0o600))
}
