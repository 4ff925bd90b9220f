package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/supervisor"
)

// app holds the flags that every command takes.
type app struct {
	dir           string
	json, noInput bool
}

func (a *app) loadConfig() (*config.Config, error) {
	path, err := config.Find(a.dir)
	if err != nil {
		return nil, err
	}
	return config.Load(path, pluginloader.Adapters())
}

// project finds the team that a command means. It does not read the team file,
// so that a broken or missing one never cuts the user off from a running team.
func (a *app) project() (project.Project, error) {
	// An agent's workdir may be outside its project, or inside another.
	if root := project.OfAgent(); root != "" && a.dir == "." {
		if path, err := config.Find("."); errors.Is(err, config.ErrNotFound) || err == nil && !hasRuntimeDir(config.Root(path)) {
			return root, nil
		}
	}
	return a.nearestProject()
}

// nearestProject finds the nearest folder with a team file, or with a team that has lost its file.
func (a *app) nearestProject() (project.Project, error) {
	path, err := config.Find(a.dir)
	dir, _ := filepath.Abs(a.dir)
	dir, _ = filepath.EvalSymlinks(dir)
	for dir = cmp.Or(string(project.OfWorktree(dir)), dir); len(dir) > 1; dir = filepath.Dir(dir) {
		if err == nil && fileutil.Same(dir, config.Root(path)) {
			break
		}
		if supervisor.HasApplied(project.Project(dir)) || err != nil && hasRuntimeDir(dir) {
			return project.At(dir), nil
		}
	}
	if err != nil {
		return "", err
	}
	return project.Project(config.Root(path)), nil
}

// appliedConfigOf returns what a team has applied, whether it runs or has crashed, and otherwise its saved file.
func appliedConfigOf(p project.Project) (*config.Config, error) {
	applied, err := supervisor.Applied(p)
	if err != nil {
		return nil, err
	} else if applied != nil {
		applied.Work.Base = cmp.Or(applied.Base, applied.Work.Base)
		return applied.Config, nil
	}
	path, err := config.Find(string(p))
	if err != nil {
		return nil, err
	}
	return config.Load(path, pluginloader.Adapters())
}

func hasRuntimeDir(root string) bool {
	_, err := os.Stat(project.Project(root).Runtime())
	return err == nil
}

func (a *app) client() (*api.Client, error) {
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	client := api.NewClient(p)
	client.OnLost = func() { printNote("the supervisor went away; waiting for `crux up`") }
	return client, nil
}

// call makes one call to the team's supervisor.
func call[In, Out any](ctx context.Context, a *app, c api.Call[In, Out], in In) (out Out, err error) {
	client, err := a.client()
	if err != nil {
		return out, err
	}
	return c.Do(ctx, client, in)
}

// timeoutFlag is a flag that takes a duration, or a number of seconds. 0 is no limit.
type timeoutFlag time.Duration

func (t *timeoutFlag) Type() string { return "duration" }

func (t *timeoutFlag) String() string {
	if *t == 0 {
		return "0"
	}
	return time.Duration(*t).String()
}

func (t *timeoutFlag) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("write a duration such as 30s or 5m")
	}
	*t = timeoutFlag(duration)
	return nil
}

// limitForAgent makes an agent's wait end before its shell tool gives up on it.
func (t *timeoutFlag) limitForAgent(client *api.Client) {
	if *t == 0 && client.Token != "" {
		*t = timeoutFlag(api.AgentPatience)
	}
}

func (t *timeoutFlag) context(command *cobra.Command) (context.Context, context.CancelFunc) {
	if *t == 0 {
		return context.WithCancel(command.Context())
	}
	return context.WithTimeout(command.Context(), time.Duration(*t))
}

// timeoutError is a context's deadline, in words for the user.
type timeoutError string

func (t timeoutError) Error() string        { return string(t) }
func (t timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// describeTimeout words a deadline that has passed, and leaves other errors as they are.
func (t *timeoutFlag) describeTimeout(err error, format string, args ...any) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return timeoutError("timed out after " + t.String() + "; " + fmt.Sprintf(format, args...))
	}
	return err
}
