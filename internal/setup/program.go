package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"crux/internal/config"
	"crux/internal/connector"
	"crux/internal/environ"
	"crux/internal/pluginloader"
	"crux/internal/runner/pane"
	"crux/pkg/types"
	"crux/plugins"
)

// DefaultAgent returns an agent that uses a plugin and has no other settings.
func DefaultAgent(plugin, workdir string) types.AgentConfig {
	return types.AgentConfig{Name: plugin, Role: plugin, Plugin: plugin, Permission: types.PermissionStandard, Workdir: workdir}
}

// programName returns the program in a plugin's launch command. An adapter that configures
// its agent through variables puts env in front. That is skipped, since every machine has it.
func programName(plugin pluginloader.Plugin, agent types.AgentConfig) (string, error) {
	binary, args, err := plugin.LaunchCmd(agent)
	isAdapter := slices.Contains(pluginloader.Adapters(), agent.Plugin)
	if isAdapter && binary == "env" && slices.Contains(args, plugin.Name()) {
		binary = plugin.Name()
	}
	return binary, err
}

// InstalledProgram returns the path of an adapter's program, from the user's PATH or from
// the adapter's connector. No project can influence the result, so it is safe to run.
func InstalledProgram(ctx context.Context, adapter pluginloader.Plugin) (string, error) {
	binary, err := programName(adapter, DefaultAgent(adapter.Name(), "/"))
	if err != nil {
		return "", err
	}
	// LookPath refuses a match in a relative folder of PATH, which could be a project's.
	path, err := exec.LookPath(binary)
	if err != nil {
		path, err = connector.Locate(ctx, adapter.Connector())
	}
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH", binary)
	}
	return path, nil
}

// InstalledAdapters returns the names of the adapters for which InstalledProgram finds a program.
func InstalledAdapters(ctx context.Context) []string {
	names := pluginloader.Adapters()
	var searches sync.WaitGroup
	for i, name := range names {
		searches.Go(func() {
			adapter, _ := pluginloader.Load(name, nil) // the name is an adapter's
			if _, err := InstalledProgram(ctx, adapter); err != nil {
				names[i] = ""
			}
		})
	}
	searches.Wait()
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// FindProgram returns the path of an agent's program. Its error says why the agent cannot
// start, and how to fix that. The project chose this program, so it may not be safe to run.
func FindProgram(ctx context.Context, plugin pluginloader.Plugin, agent types.AgentConfig) (string, error) {
	if info, err := os.Stat(agent.Workdir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("the workdir %s is not a folder; create it, or change workdir", agent.Workdir)
	}
	binary, err := programName(plugin, config.Expand(agent, environ.Get))
	if err != nil {
		return "", err
	}
	if strings.Contains(binary, "/") {
		if !filepath.IsAbs(binary) {
			binary = filepath.Join(agent.Workdir, binary)
		}
		_, err := exec.LookPath(binary)
		switch {
		case errors.Is(err, os.ErrNotExist):
			return "", fmt.Errorf("%s does not exist; install it, or correct the plugin's binary", binary)
		case err != nil:
			return "", fmt.Errorf("%s is not an executable file; run `chmod +x` on it, or correct the plugin's binary", binary)
		}
		return binary, nil
	}
	for _, dir := range filepath.SplitList(pane.Environment(agent, plugins.Command{})["PATH"]) {
		if !filepath.IsAbs(dir) {
			continue // a launch ignores relative folders too
		}
		if path, err := exec.LookPath(filepath.Join(dir, binary)); err == nil {
			return path, nil
		}
	}
	if path, err := connector.Locate(ctx, plugin.Connector()); err == nil {
		return path, nil
	}
	return "", fmt.Errorf("%s is not on PATH; install it, or add its folder to PATH", binary)
}
