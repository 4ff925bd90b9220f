package pane

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"crux/internal/config"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/tmux"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/claude"
	"crux/plugins/gemini"
)

// launch starts the agent, in the place of its old pane if it has one.
func (r *Runner) launch() error {
	if r.pane == nil {
		if err := r.findPane(); err != nil {
			return err
		}
	}
	if pid := r.livePID(); pid != 0 {
		_ = r.terminate(pid, "") // a launch that the journal does not know
	}
	if r.Plugin != r.config.Plugin {
		r.Plugin = r.config.Plugin
		r.Session = ""
	}
	r.IsDroppingSession = false
	if r.process.isRestart {
		r.Restarts++
	}
	r.process.isRestart = false
	r.process.launchedAt = time.Now()
	r.startSince = r.now
	// Until the journal has them, the spools that prepare clears are the only record of the last turn.
	if err := r.flush(false); err != nil {
		return err
	}
	nonce := make([]byte, 6)
	_, _ = rand.Read(nonce)
	tag := tagPrefix(r.config.Name) + hex.EncodeToString(nonce)
	err := r.prepareLaunch(tag)
	if err != nil && !isDiskFull(err) {
		r.applyRestartPolicy(0, "cannot start", err.Error(), false)
		return nil
	}
	r.setStatus(runner.Status{State: types.StateStarting, Obstacle: startObstacle, Pane: r.status.Pane})
	if err == nil {
		r.Tag, r.SettingsHash, r.Root = tag, r.settingsHash(), r.host.Project
		err = r.flush(false)
	}
	if err == nil {
		err = r.spawn(tag)
	}
	if err != nil && !errors.Is(err, tmux.ErrDisconnected) {
		r.Tag = "" // after a lost connection, adopt finds out whether it started
		_ = os.Remove(r.host.Project.Runtime(tag))
	}
	return err
}

// isDiskFull reports an error that is no crash of the agent's: its launch waits for room.
func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

func (r *Runner) spawn(tag string) error {
	pane, err := r.host.Tmux.Spawn(r.config.Name, r.spec.Position, tag, []string{r.host.Executable, "exec", r.host.Project.Runtime()})
	if err == nil {
		r.usePane(pane)
	}
	return err
}

// usePane makes a pane the agent's, in place of the one that it has.
func (r *Runner) usePane(pane *tmux.Pane) {
	if r.pane != nil {
		_ = pane.Replace(r.pane) // the old one may be gone already
	}
	r.pane = pane
	pane.Watch(r.output)
	r.notifyViewers()
	r.updateLabel()
}

// prepareLaunch asks the plugin for its command and writes the launch file.
func (r *Runner) prepareLaunch(tag string) error {
	if err := r.removeSpools(); err != nil {
		return err
	}
	r.hasReadSpool = false
	_ = os.Remove(toolsFile(r.host.Project, r.config.Name)) // the last launch's, if any
	agent := config.Expand(r.config, os.Getenv)
	agent.Instructions = strings.TrimSpace(r.spec.Brief + "\n\n" + agent.Instructions)
	context := plugins.LaunchContext{
		Dir: r.path(), Session: r.Session, Getenv: r.getenv,
		Tools: []string{claude.ToolsProgram(agent, r.getenv, r.host.Executable), "mcp"}, Identity: []string{project.RootVariable, project.AgentVariable, project.TokenVariable},
	}
	if !agent.NoHooks {
		context.Hook = []string{r.host.Executable, "hook", r.path(spoolFile)}
		context.Recall = []string{r.host.Executable, "recall"}
		if len(agent.Allow) > 0 {
			context.Permit = append([]string{r.host.Executable, "permit", "--in", agent.Workdir, "--"}, agent.Allow...)
		}
	}
	launch := r.spec.Plugin.Launch
	r.IsConnector = r.spec.Plugin.Script != ""
	r.resetMachine()
	if r.IsConnector {
		launch = r.hostCommand
	}
	command, err := launch(agent, context)
	if err != nil {
		return err
	}
	if command.Notice != "" {
		r.emit(runner.Notice{Cause: types.CauseOther, Text: command.Notice})
	}
	r.warnIfNotResumed(command.Session)
	r.IsSessionUnused = r.IsSessionUnused || r.Session == "" || command.Session != r.Session
	r.Session = command.Session
	r.SpoolOffset = 0
	r.kinds.SubmitKeys = command.SubmitKeys
	r.kinds.InterruptKeys = command.InterruptKeys
	r.kinds.NoTools = command.NoTools
	env := Environment(r.config, command)
	// Whatever the plugin: a connector, an ACP member or a script may be Gemini CLI too.
	trust, err := gemini.PassTrust(agent.Workdir, context)
	if err != nil {
		return err
	}
	maps.Copy(env, trust)
	maps.Copy(env, r.spec.Env)
	env[proc.MarkVariable], env["PWD"] = r.host.Project.MarkPrefix()+tag, agent.Workdir
	file := launchFile{Argv: append([]string{command.Path}, command.Args...), Env: env, Dir: agent.Workdir, Connector: r.spec.Plugin.Connector()}
	file.MarkDir, file.Mark = r.host.Project.RunningDir(), r.host.Project.MarkPrefix()+tagPrefix(r.config.Name)
	if file.Intercept, err = r.interception(agent); err != nil {
		return err
	}
	data, err := json.Marshal(file)
	if err != nil {
		return err
	}
	if _, err := os.Stat(r.host.Project.Runtime()); err != nil {
		_ = r.host.Project.Prepare() // a cleaner has removed it; the write says if it is still missing
	}
	return os.WriteFile(r.host.Project.Runtime(tag), data, 0o600)
}

// Environment returns this process's environment as changed by a plugin's
// command, and then by the agent's config.
func Environment(agent types.AgentConfig, command plugins.Command) map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	change := func(unset []string, set map[string]string) {
		for _, name := range unset {
			delete(env, name)
		}
		maps.Copy(env, set)
	}
	change(slices.Concat(tmuxVariables, []string{"COLUMNS", "LINES"}, command.Unset), command.Env)
	change(agent.Unset, config.Expand(agent, os.Getenv).Env)
	// In the C locale, line editors take the bytes of non-ASCII text for keys.
	if locale := env["LANG"]; env["LC_ALL"] == "" && env["LC_CTYPE"] == "" && (locale == "" || locale == "C" || locale == "POSIX") {
		env["LC_CTYPE"] = proc.UTF8Locale
	}
	return env
}

func (r *Runner) getenv(name string) string { return Environment(r.config, plugins.Command{})[name] }

// settingsHash sums up the settings that only a new process can take on.
func (r *Runner) settingsHash() string {
	a := r.config
	settings := []any{a.Plugin, a.Role, a.Permission, a.Model, a.Instructions, a.Args, a.Env, a.Unset, a.Workdir, a.Allow, fmt.Sprint(a.NoHooks), r.spec.Program}
	// Only where set, so that an upgrade of crux restarts no agent.
	if a.Intercept || a.Browser != (types.Browser{}) {
		settings = append(settings, fmt.Sprintf("%#v", []any{a.Intercept, a.InterceptDomains, a.InterceptPattern, a.Browser}))
	}
	return project.Key(fmt.Sprintf("%q", settings))
}

// acquireStartSlot takes the turn to start, for an agent that has to start alone.
func (r *Runner) acquireStartSlot() bool {
	if !r.traits.StartsAlone || r.host.Starting == nil {
		return true
	}
	first, _ := r.host.Starting.LoadOrStore(r.config.Plugin, r)
	if first != r {
		r.stepBy(r.now + 100*time.Millisecond)
	}
	return first == r
}

// releaseStartSlot gives that turn up once the agent is no longer starting.
func (r *Runner) releaseStartSlot() {
	if r.host.Starting != nil && (r.status.State != types.StateStarting || r.isStopped) {
		r.host.Starting.Range(func(plugin, _ any) bool { return !r.host.Starting.CompareAndDelete(plugin, r) })
	}
}
