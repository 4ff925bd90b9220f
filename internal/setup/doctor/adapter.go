package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/pluginloader"
	"crux/internal/proc"
	"crux/internal/runner/pane"
	"crux/internal/setup"
	"crux/pkg/types"
	"crux/plugins"
)

// versionTimeout is how long a program may take to print its version.
var versionTimeout = 10 * time.Second

// checkAdapters checks the adapters that are installed or in use, and lists the others in
// one finding. cfg may be nil.
func checkAdapters(ctx context.Context, cfg *config.Config) []Finding {
	names := pluginloader.Adapters()
	installed := setup.InstalledAdapters(ctx)
	var absent, installs []string
	var checks sync.WaitGroup // some agents take seconds to print their version
	byAdapter := make([][]Finding, len(names))
	for i, name := range names {
		adapter, _ := pluginloader.Load(name, nil) // the name is an adapter's
		var users []types.AgentConfig
		if cfg != nil {
			users = slices.DeleteFunc(localAgents(cfg.Agents), func(agent types.AgentConfig) bool { return agent.Plugin != name })
		}
		if slices.Contains(installed, name) || len(users) > 0 {
			checks.Go(func() { byAdapter[i] = checkAdapter(ctx, name, adapter, users) })
			continue
		}
		absent = append(absent, name)
		if versioned, ok := adapter.AgentPlugin.(plugins.Versioned); ok {
			installs = append(installs, "`"+versioned.Release().Install+"`")
		}
	}
	checks.Wait()
	findings := slices.Concat(byAdapter...)
	list := strings.Join(absent, ", ")
	switch {
	case len(absent) == len(names):
		fix := "to use one, run " + strings.Join(installs, " or ")
		return []Finding{newFinding("adapters", Warning, "no coding agent ("+list+") is on PATH", fix)}
	case len(absent) > 0:
		return append(findings, okFinding("adapters", "not installed, and not needed here: %s", list))
	}
	return findings
}

// checkAdapter checks an adapter's program, and collects the adapter's advice for users,
// the agents that use it.
func checkAdapter(ctx context.Context, name string, adapter pluginloader.Plugin, users []types.AgentConfig) []Finding {
	findings := []Finding{checkVersion(ctx, name, adapter, users)}
	advise := func(agent types.AgentConfig) []string {
		env := pane.Environment(agent, plugins.Command{})
		return adapter.Advise(config.Expand(agent, environ.Get), func(name string) string { return env[name] })
	}
	if len(users) > 0 {
		return append(findings, findingsPerAgent(name, Warning, users, advise)...)
	}
	for _, advice := range advise(setup.DefaultAgent(name, "/")) {
		findings = append(findings, findingFromText(name, Warning, advice, changeSettings))
	}
	return findings
}

func checkVersion(ctx context.Context, name string, adapter pluginloader.Plugin, users []types.AgentConfig) Finding {
	versioned, isVersioned := adapter.AgentPlugin.(plugins.Versioned)
	var release plugins.Release
	install := "install it"
	if isVersioned {
		release = versioned.Release()
		install = "run `" + release.Install + "`"
	}
	path, err := setup.InstalledProgram(ctx, adapter)
	if err != nil {
		// This is only a warning, since an agent may set its own PATH. checkAgents reports the failures.
		return newFinding(name, Warning, err.Error(), "to use this adapter, "+install)
	}
	if !isVersioned {
		return okFinding(name, "%s", path)
	}
	version, err := readVersion(ctx, path, release)
	switch {
	case err != nil:
		usesPath := func(agent types.AgentConfig) bool {
			found, _ := setup.FindProgram(ctx, adapter, agent)
			return found == path
		}
		level := Warning
		if slices.ContainsFunc(users, usesPath) {
			level = Failure
		}
		message := fmt.Sprintf("`%s %s` %v", path, strings.Join(release.Args, " "), err)
		return newFinding(name, level, message, "to install it again, "+install)
	case slices.Compare(versionNumbers(version), versionNumbers(release.Tested)) > 0:
		return newFinding(name, Warning,
			fmt.Sprintf("version %s at %s is newer than %s, which crux was tested with", version, path, release.Tested),
			fmt.Sprintf("check that `crux try %s` finds its prompt; if not, upgrade crux or %s", name, install))
	case version != release.Tested:
		return okFinding(name, "version %s at %s; crux was tested with %s", version, path, release.Tested)
	}
	return okFinding(name, "version %s at %s", version, path)
}

func readVersion(ctx context.Context, path string, release plugins.Release) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, release.Args...)
	// Run outside the project, since an agent or a version manager would obey the project's files.
	cmd.Dir = "/"
	cmd.Env = slices.Concat(cmd.Environ(), release.Env, []string{"PATH=" + proc.SearchPath(path, os.Getenv("PATH"))})
	// The program is often a wrapper, so its children must end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.Output()
	version := regexp.MustCompile(`\d+(\.\d+)+`).Find(out)
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("gave no answer within %s", versionTimeout)
	case errors.As(err, &exit):
		firstLine, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
		return "", fmt.Errorf("ended with %w: %.200q", err, firstLine)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("did not run: %w", err)
	case version == nil:
		return "", fmt.Errorf("printed no version: %.200q", out)
	}
	return string(version), nil
}

func versionNumbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}
