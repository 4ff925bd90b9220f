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
	"crux/internal/connector/host"
	"crux/internal/connector/session"
	"crux/internal/environ"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/internal/tmux"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/claude"
	"crux/plugins/gemini"
)

// commonTagPrefix starts the tag of every launch. A tag names a launch in its pane's command line.
const commonTagPrefix = "crux-"

// tagPrefix starts the tag of each of one agent's launches.
func tagPrefix(agent string) string { return commonTagPrefix + project.Key(agent) + "-" }

// processMark is the start of the mark that the processes of each of the agent's launches inherit.
func (r *Runner) processMark() string {
	return r.host.Project.MarkPrefix() + tagPrefix(r.spec.Agent.Name)
}

// launchIfDue launches an agent that is not running, unless it has to wait or to stay down.
func (r *Runner) launchIfDue() (again bool, err error) {
	if r.process.staysDown {
		return false, nil
	}
	if r.agent.Now() < r.process.restartAt {
		r.agent.StepBy(r.process.restartAt)
		return false, nil
	}
	if !r.acquireStartSlot() {
		r.agent.StepBy(r.agent.Now() + 100*time.Millisecond)
		return false, nil
	}
	return true, r.launch()
}

// launch starts the agent in a new pane, which takes the place of its old one.
func (r *Runner) launch() error {
	if r.pane == nil {
		if err := r.findPane(); err != nil {
			return err
		}
	}
	pid := r.livePID()
	if pid != 0 {
		_ = r.terminate(pid, rules.Exit{Result: runner.Died}) // a launch that the journal does not know of
	}
	r.agent.BeginLaunch(r.process.isRestart)
	r.process.isRestart = false
	r.process.launchedAt = time.Now()
	// prepareLaunch removes the spools, which are the only record of the last turn until the journal has it.
	if err := r.flush(false); err != nil {
		return err
	}
	nonce := make([]byte, 6)
	_, _ = rand.Read(nonce)
	tag := tagPrefix(r.spec.Agent.Name) + hex.EncodeToString(nonce)
	err := r.prepareLaunch(tag)
	if err != nil && !isDiskFull(err) {
		r.handleExit(0, "cannot start", err.Error(), false)
		return nil
	}
	r.agent.SetStarting()
	if err == nil {
		err = r.spawn(tag)
	}
	// After a lost connection the tag stays, and adopt finds out whether the agent started.
	if err != nil && !errors.Is(err, tmux.ErrDisconnected) {
		r.agent.Tag = ""
		_ = os.Remove(r.host.Project.Runtime(tag))
	}
	return err
}

// isDiskFull reports whether an error is for lack of space. A launch then waits for room, and counts as no crash.
func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// spawn saves the launch in the journal, and then opens its pane.
func (r *Runner) spawn(tag string) error {
	r.agent.Tag = tag
	r.agent.SettingsHash = r.settingsHash()
	r.agent.Root = r.host.Project
	if err := r.flush(false); err != nil {
		return err
	}
	argv := []string{r.host.Executable, "exec", r.host.Project.Runtime()}
	pane, err := r.host.Tmux.Spawn(r.spec.Agent.Name, r.spec.Position, tag, argv)
	if err != nil {
		return err
	}
	r.usePane(pane)
	return nil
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

// prepareLaunch asks the plugin for the agent's command, and writes the launch file.
func (r *Runner) prepareLaunch(tag string) error {
	if err := r.removeSpools(); err != nil {
		return err
	}
	r.hasReadSpool = false
	_ = os.Remove(r.path(toolsFile)) // the last launch's, if any
	agent := config.Expand(r.spec.Agent, environ.Get)
	agent.Instructions = strings.TrimSpace(r.spec.Brief + "\n\n" + agent.Instructions)
	if agent.Sandbox {
		agent.Allow = nil // no command needs it, and it would let one out of the sandbox
	}
	context := r.launchContext(agent)
	r.agent.IsConnector = r.spec.Plugin.Script != ""
	r.agent.ResetMachine()
	r.pace.isSpinning = false
	newCommand := r.spec.Plugin.Launch
	if r.agent.IsConnector {
		newCommand = r.prepareHost
	}
	box, err := r.prepareSandbox(&agent, &context)
	if err != nil {
		return err
	}
	command, err := newCommand(agent, context)
	if err != nil {
		return err
	}
	r.agent.SetCommand(command)
	env := Environment(r.spec.Agent, command)
	// This is for every plugin, since a connector, an ACP agent or a script may run Gemini CLI too.
	trust, err := gemini.PassTrust(agent.Workdir, context)
	if err != nil {
		return err
	}
	maps.Copy(env, trust)
	maps.Copy(env, r.spec.Env)
	env[proc.MarkVariable] = r.host.Project.MarkPrefix() + tag
	env["PWD"] = agent.Workdir
	if err := r.addPorts(env, agent.Workdir); err != nil {
		return err
	}
	intercept, err := r.interception(agent)
	if err != nil {
		return err
	}
	var wrapper []string
	if box != nil && context.Sandbox == nil {
		wrapper = box.Command()
	}
	return r.writeLaunchFile(tag, launchFile{
		Argv:      append([]string{command.Path}, command.Args...),
		Wrapper:   wrapper,
		Probe:     command.Probe,
		Env:       env,
		Dir:       agent.Workdir,
		Connector: r.spec.Plugin.Connector(),
		Intercept: intercept,
		Mark:      r.processMark(),
		MarkDir:   r.host.Project.RunningDir(),
	})
}

// launchContext returns what a plugin needs to connect an agent to crux's hooks and tools.
func (r *Runner) launchContext(agent types.AgentConfig) plugins.LaunchContext {
	context := plugins.LaunchContext{
		Dir:          r.path(),
		ProgressFile: r.path(progressFile),
		Session:      r.agent.Session,
		Getenv:       r.getenv,
		Tools:        []string{claude.ToolsProgram(agent, r.getenv, r.host.Executable), "mcp"},
		Identity:     []string{project.RootVariable, project.AgentVariable, project.TokenVariable},
	}
	if agent.NoHooks {
		return context
	}
	context.Hook = []string{r.host.Executable, "hook", r.path(spoolFile)}
	context.Recall = []string{r.host.Executable, "recall"}
	if len(agent.Allow) > 0 {
		context.Permit = append([]string{r.host.Executable, "permit", "--in", agent.Workdir, "--"}, agent.Allow...)
	}
	return context
}

// prepareHost sets up the agent's state folder for a connector's host, and returns the
// command that runs the host. The script is only read here: it runs in the pane.
func (r *Runner) prepareHost(agent types.AgentConfig, context plugins.LaunchContext) (plugins.Command, error) {
	script, err := r.host.Received.Find(r.spec.Plugin.Script, string(r.host.origin()))
	if err != nil {
		return plugins.Command{}, err
	}
	// If the worktree has moved, some agents would resume the conversation in its old folder.
	last, err := host.LoadSetup(r.dir)
	if err == nil && agent.Worktree && last.Settings.Dir != agent.Workdir {
		context.Session = ""
	}
	err = host.SaveSetup(r.dir, host.Setup{
		Name: agent.Name, Script: script, Brief: agent.Instructions,
		Settings: session.Settings{
			Dir: agent.Workdir, Permission: agent.Permission, Allow: agent.Allow, Interactive: true,
			Model: agent.Model, Args: agent.Args, Command: agent.Command, Browser: agent.Browser,
			Home: r.host.Project.ConnectorHome(agent.Name), Resume: context.Session, Tools: context.Tools, Identity: context.Identity,
		},
	})
	return plugins.Command{Path: r.host.Executable, Args: []string{"host", context.Dir}, Session: context.Session}, err
}

func (r *Runner) writeLaunchFile(tag string, file launchFile) error {
	data, err := json.Marshal(file)
	if err != nil {
		return err
	}
	if _, err := os.Stat(r.host.Project.Runtime()); err != nil {
		_ = r.host.Project.Prepare() // a cleaner of /tmp has removed the folder; if this fails, so does the write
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
	change(agent.Unset, config.Expand(agent, environ.Get).Env)
	if command.PathFirst != "" {
		env["PATH"] = command.PathFirst + ":" + env["PATH"]
	}
	// In the C locale, line editors take the bytes of non-ASCII text for keys.
	isCLocale := slices.Contains([]string{"", "C", "POSIX"}, env["LANG"])
	if isCLocale && env["LC_ALL"] == "" && env["LC_CTYPE"] == "" {
		env["LC_CTYPE"] = proc.UTF8Locale
	}
	return env
}

func (r *Runner) getenv(name string) string {
	return Environment(r.spec.Agent, plugins.Command{})[name]
}

// settingsHash returns a hash of the settings that take effect only in a new process.
func (r *Runner) settingsHash() string {
	a := r.spec.Agent
	settings := []any{
		a.Plugin, a.Role, a.Permission, a.Model, a.Instructions, a.Args, a.Env, a.Unset, a.Workdir, a.Allow,
		fmt.Sprint(a.NoHooks), r.spec.Program,
	}
	// Newer settings count only if they are set, so that an upgrade of crux restarts no agent.
	// For the same reason types.Browser must keep its name and fields, which %#v prints.
	if a.Intercept || a.Browser != (types.Browser{}) {
		settings = append(settings, fmt.Sprintf("%#v", []any{a.Intercept, a.InterceptDomains, a.InterceptPattern, a.Browser}))
	}
	if a.Sandbox {
		settings = append(settings, "sandbox", fmt.Sprint(a.Worktree), r.spec.Writable)
	}
	if len(r.spec.Withheld) > 0 {
		settings = append(settings, "withheld", r.spec.Withheld)
	}
	return project.Key(fmt.Sprintf("%q", settings))
}

// acquireStartSlot tries to get the right to start, for a plugin whose agents must start one at a time.
func (r *Runner) acquireStartSlot() (ok bool) {
	if !r.spec.Plugin.Traits.StartsAlone || r.host.Starting == nil {
		return true
	}
	holder, _ := r.host.Starting.LoadOrStore(r.spec.Agent.Plugin, r)
	return holder == r
}

// releaseStartSlot gives that right up once the agent is no longer starting.
func (r *Runner) releaseStartSlot() {
	if r.host.Starting != nil && (r.agent.Status().State != types.StateStarting || r.isStopped) {
		r.host.Starting.Range(func(plugin, _ any) bool { return !r.host.Starting.CompareAndDelete(plugin, r) })
	}
}
