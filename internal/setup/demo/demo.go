// Package demo implements `crux demo`, which runs a team of scripted agents through a
// small job. Only the agents are scripted: the supervisor, the panes, the regex plugin and
// the routes are the real ones, and the output comes from the event log.
//
// Start with Run. agent.go has the agents' scripts, and driver.go plays the user.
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

// jobTimeout is many times what the job takes, to allow for a machine under load.
const jobTimeout = time.Minute

// Result is what happened in one run.
type Result struct {
	// OK is true if the job's result is right and everything was cleaned up.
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

// Run does the job, and calls show for each step as it happens. However it ends, it leaves
// nothing behind. It removes the CRUX_* variables from this process's environment, since
// they are meant for another team.
func Run(ctx context.Context, show func(Step) error) (result Result, err error) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "CRUX_") {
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
		result.OK = err == nil
		result.Seconds = d.elapsedSeconds(time.Now())
	}()

	path := filepath.Join(result.Folder, ".crux", "config.yaml")
	want, err := writeOrders(result.Folder)
	if err != nil {
		return result, err
	}
	if err := writeTeam(result.Folder, path); err != nil {
		return result, err
	}
	if _, err := supervisor.Ensure(uncancelled, d.client, supervisor.Options{Config: path}); err != nil {
		// A Ctrl-C also ends a supervisor that has not detached from the terminal yet.
		return result, cmp.Or(ctx.Err(), err)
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

// writeTeam writes the team file, and links this program into dir so that the file can name it as ./crux.
func writeTeam(dir, path string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(os.Symlink(executable, filepath.Join(dir, "crux")), os.WriteFile(path, teamFile, 0o600))
}
