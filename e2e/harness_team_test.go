//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/pkg/types"
)

// hangTimeout only ends a test that has hung. No test depends on its length.
const hangTimeout = 90 * time.Second

// team is a project in a temporary folder, with a home and an environment of its own.
type team struct {
	testing.TB
	root, home, logs string
	env              map[string]string
	// daemon is the crux binary that runs `up` and `chat`, and so everything that those start.
	daemon string
}

// fakePlugin is added to every team file that defines no generic plugin. An agent's args turn on fakeagent's quirks.
const fakePlugin = `
generic_plugins:
  fake:
    binary: %q
    args: [-dir, %q]
    ready_pattern: '^> $'
    error_pattern: '^Error: (.+)'
    rate_limit_pattern: '^rate limit'
    unreachable_pattern: '^no network'
    blocked_pattern: '\[y/n\] $'
    approve_keys: [y, Enter]
    deny_keys: [n, Enter]
    backoff: 100ms
`

const oneFake = "agents: {a: {plugin: fake}}"

// newTeam creates a project with the given team file, but does not start it. The team is stopped when the test ends.
func newTeam(t testing.TB, config string) *team { return newTeamIn(t, "shop", config) }

func newTeamIn(t testing.TB, folder, config string) *team {
	t.Helper()
	return newTeamUnder(t, t.TempDir(), folder, config)
}

// newTeamOutsideTmp is newTeam for a test of the sandbox, which closes /tmp to a project that lies there.
func newTeamOutsideTmp(t testing.TB, config string) *team {
	t.Helper()
	base, err := os.MkdirTemp("/var/tmp", "crux-test-")
	must(t, err)
	t.Cleanup(func() { must(t, fileutil.RemoveTree(base)) })
	return newTeamUnder(t, base, "shop", config)
}

func newTeamUnder(t testing.TB, base, folder, config string) *team {
	t.Helper()
	base, err := filepath.EvalSymlinks(base)
	must(t, err)
	tm := &team{TB: t, root: filepath.Join(base, folder), home: filepath.Join(base, "home"), logs: filepath.Join(base, "logs")}
	tm.daemon = daemonFor(t)
	tm.env = map[string]string{
		"HOME": tm.home, "PATH": os.Getenv("PATH"), "LANG": "C.UTF-8", "TERM": "xterm-256color", "CRUX_IGNORE_GLOBAL_DIRS": "1",
		"GORACE": "atexit_sleep_ms=0 log_path=" + filepath.Join(tm.logs, "race"),
	}
	for _, dir := range []string{filepath.Join(tm.root, ".crux"), tm.home, tm.logs} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	tm.configure(config)
	t.Cleanup(tm.tearDown)
	return tm
}

// startTeam is newTeam and `crux up`. It also marks the test as parallel.
func startTeam(t *testing.T, config string) *team {
	t.Helper()
	t.Parallel()
	tm := newTeam(t, config)
	tm.crux("up")
	return tm
}

// configure replaces the team file.
func (tm *team) configure(config string) {
	if !strings.Contains(config, "generic_plugins:") {
		config += fmt.Sprintf(fakePlugin, fakeBinary, tm.logs)
	}
	tm.write(filepath.Join(tm.root, ".crux", "config.yaml"), config)
}

func (tm *team) write(path, content string) {
	tm.Helper()
	must(tm, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tm, os.WriteFile(path, []byte(content), 0o700))
}

func (tm *team) tearDown() {
	if tm.Failed() {
		tm.logDiagnostics()
	}
	// A hub's nodes have been stopped by now, and their network may have been removed.
	if result := tm.try("down"); result.status != 0 && !strings.HasPrefix(result.err, "crux: the hub is down, but node") {
		tm.Errorf("crux down: %+v", result)
	}
	races, _ := filepath.Glob(filepath.Join(tm.logs, "race.*"))
	for _, file := range races {
		report, _ := os.ReadFile(file)
		tm.Errorf("%s", report)
	}
}

func (tm *team) logDiagnostics() {
	log, _ := os.ReadFile(project.Project(tm.root).LogFile())
	tm.Logf("status:\n%s\nevents:\n%s\nlog:\n%s", tm.try("status").out, tail(tm.try("events").out), tail(string(log)))
	var status api.Team
	_ = json.Unmarshal([]byte(tm.try("status", "--json").out), &status)
	for _, agent := range status.Agents[:min(len(status.Agents), 4)] {
		tm.Logf("%s\n%s", tm.try("explain", agent.Name).out, tail(tm.try("peek", agent.Name).out))
	}
}

// tail returns the end of a long text, for a test's log.
func tail(text string) string { return text[max(len(text)-3000, 0):] }

func (tm *team) environ() (environ []string) {
	for name, value := range tm.env {
		environ = append(environ, name+"="+value)
	}
	return environ
}

// result is how a program ended. out has no trailing newline.
type result struct {
	out, err string
	status   int
}

// start starts a program in the project. The function that it returns waits for the program to exit.
func (tm *team) start(stdin, program string, args ...string) func() result {
	if program == cruxBinary && len(args) > 0 && slices.Contains([]string{"up", "chat"}, args[0]) {
		program = tm.daemon
	}
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	cmd := exec.CommandContext(ctx, program, args...)
	var out, stderr bytes.Buffer
	cmd.Dir = tm.root
	cmd.Env = tm.environ()
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &out
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	startErr := cmd.Start()
	return func() result {
		defer cancel()
		var exit *exec.ExitError
		if err := errors.Join(startErr, cmd.Wait()); err != nil && !errors.As(err, &exit) {
			return result{err: err.Error(), status: -1}
		}
		return result{strings.TrimSuffix(out.String(), "\n"), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// try runs a crux command that may fail.
func (tm *team) try(args ...string) result { return tm.start("", cruxBinary, args...)() }

// crux runs a crux command that must succeed, and returns its output.
func (tm *team) crux(args ...string) string {
	tm.Helper()
	return tm.mustSucceed(tm.try(args...), args)
}

func (tm *team) mustSucceed(result result, what any) string {
	tm.Helper()
	if result.status != 0 {
		tm.Fatalf("%.200q: status %d\n%s\n%s", what, result.status, tail(result.out), result.err)
	}
	return result.out
}

// mustFail runs a crux command that must exit with the given status, and print a text that contains why.
func (tm *team) mustFail(status int, why string, args ...string) {
	tm.Helper()
	if result := tm.try(args...); result.status != status || !strings.Contains(result.out+result.err, why) {
		tm.Fatalf("crux %.200q gave %+v, want status %d and %q", args, result, status, why)
	}
}

// ask sends a message and returns the reply.
func (tm *team) ask(to, text string, flags ...string) string {
	tm.Helper()
	return tm.mustSucceed(tm.start(text, cruxBinary, append([]string{"send", to, "-", "--wait"}, flags...)...)(), text)
}

// decode runs a crux command with --json, and decodes its output.
func decode[T any](tm *team, args ...string) T {
	tm.Helper()
	return unmarshal[T](tm, tm.crux(append(args, "--json")...))
}

func unmarshal[T any](tm *team, text string) (value T) {
	tm.Helper()
	must(tm, json.Unmarshal([]byte(text), &value))
	return value
}

func (tm *team) status() api.Team { tm.Helper(); return decode[api.Team](tm, "status") }

func (tm *team) messages() []types.Message {
	tm.Helper()
	return decode[[]types.Message](tm, "messages")
}

func (tm *team) message(id string) types.Message {
	tm.Helper()
	messages := tm.messages()
	at := slices.IndexFunc(messages, func(m types.Message) bool { return m.ID == id })
	if at < 0 {
		tm.Fatalf("no message %s", id)
	}
	return messages[at]
}

// awaitTeam returns the first status, from now on, that meets a condition.
// It checks the condition again at each change.
func (tm *team) awaitTeam(what string, holds func(api.Team) bool) api.Team {
	tm.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	client := api.NewClient(project.Project(tm.root))
	var status api.Team
	for {
		var err error
		status, err = api.Status.Do(ctx, client, api.StatusRequest{After: status.Version})
		if err != nil {
			tm.Fatalf("waiting for %s: %v", what, err)
		}
		if holds(status) {
			return status
		}
	}
}

func (tm *team) awaitAgent(name, what string, holds func(api.Agent) bool) (found api.Agent) {
	tm.Helper()
	tm.awaitTeam(name+" "+what, func(status api.Team) bool {
		return slices.ContainsFunc(status.Agents, func(agent api.Agent) bool {
			found = agent
			return agent.Name == name && holds(agent)
		})
	})
	return found
}

func (tm *team) agent(name string) api.Agent {
	tm.Helper()
	return tm.awaitAgent(name, "to exist", func(api.Agent) bool { return true })
}

func (tm *team) awaitState(name string, state types.State) api.Agent {
	tm.Helper()
	return tm.awaitAgent(name, "to be "+string(state), func(agent api.Agent) bool { return agent.State == state })
}

func (tm *team) awaitDetail(name, part string) api.Agent {
	tm.Helper()
	return tm.awaitAgent(name, "to say "+part, func(agent api.Agent) bool { return strings.Contains(agent.Detail, part) })
}

func (tm *team) awaitStatus(id string, status types.Status) {
	tm.Helper()
	tm.awaitTeam(id+" to be "+string(status), func(api.Team) bool { return tm.message(id).Status == status })
}

// startTurn sends a message, and returns its id once the agent has taken it.
func (tm *team) startTurn(to, text string) string {
	tm.Helper()
	id := tm.crux("send", to, text)
	tm.awaitStatus(id, types.StatusDelivered)
	return id
}

// eventually polls for what crux has no event for: screens, files and processes. Most checks
// start a program, so it polls less often the longer it waits.
func (tm *team) eventually(what string, holds func() bool) {
	tm.Helper()
	deadline := time.Now().Add(hangTimeout)
	for pause := 10 * time.Millisecond; !holds(); pause = min(pause*5/4, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			tm.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// tmux runs a command on the team's server, as a person might.
func (tm *team) tmux(args ...string) string {
	tm.Helper()
	return tm.mustSucceed(tm.start("", "tmux", append([]string{"-u", "-S", project.Project(tm.root).TmuxSocket()}, args...)...)(), args)
}

// sendKeys types into an agent's pane.
func (tm *team) sendKeys(agent string, keys ...string) {
	tm.Helper()
	tm.tmux(append([]string{"send-keys", "-t", tm.agent(agent).Pane}, keys...)...)
}

// openGate lets the fake agents that wait at a gate continue. See package fakeagent.
func (tm *team) openGate(gate string) { tm.write(filepath.Join(tm.logs, gate+".gate"), "") }

// readLog returns the entries of one of the fake agents' logs.
func (tm *team) readLog(name string) (entries []string) {
	data, _ := os.ReadFile(filepath.Join(tm.logs, name+".log")) // none until the first entry
	for line := range bytes.Lines(data) {
		var entry string
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// expectPrompts checks that a fake agent has taken exactly these prompts.
func (tm *team) expectPrompts(agent string, want ...string) {
	tm.Helper()
	if got := tm.readLog(agent); !slices.Equal(got, want) {
		tm.Fatalf("%s took %.300q, want %.300q", agent, got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %.600q\nwant %.600q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in %q", part, tail(text))
	}
}

func (tm *team) awaitApproval(agent string) api.Approval {
	tm.Helper()
	var found api.Approval
	tm.awaitTeam("a request from "+agent, func(api.Team) bool {
		for _, found = range decode[[]api.Approval](tm, "approvals") {
			// Short of CPU, OpenCode shows its dialog for seconds before it shows the command in it.
			if found.Agent == agent && !strings.Contains(found.Summary, "out of sight") {
				return true
			}
		}
		return false
	})
	return found
}

func (tm *team) run(program string, args ...string) string {
	tm.Helper()
	return tm.mustSucceed(tm.start("", program, args...)(), args)
}

func (tm *team) has(path string) bool {
	_, err := os.Lstat(filepath.Join(tm.root, path))
	return err == nil
}

// stubProgram puts a script on PATH under an agent's name, before any real one.
func (tm *team) stubProgram(program, script string) {
	dir := filepath.Join(tm.logs, "bin")
	tm.write(filepath.Join(dir, program), "#!/bin/sh\n[ \"$1\" = --version ] && exec echo "+program+" 1.2.3\n"+script)
	tm.env["PATH"] = dir + ":/usr/bin:/bin"
}

// processes returns the ids of a running team's tmux server and agents.
func (tm *team) processes() []int {
	tm.Helper()
	status := tm.status()
	pids := []int{tm.atoi(tm.tmux("display", "-p", "#{pid}"))}
	for _, agent := range status.Agents {
		pids = append(pids, agent.PID)
	}
	return pids
}

// expectDownKills checks that `crux down` leaves none of some processes.
func (tm *team) expectDownKills(pids ...int) {
	tm.Helper()
	contains(tm, tm.crux("down"), "has stopped")
	for _, pid := range pids {
		if tm.isAlive(pid) {
			tm.Errorf("process %d is left", pid)
			tm.kill(pid)
		}
	}
}

func (tm *team) events() []types.Event {
	tm.Helper()
	return unmarshal[[]types.Event](tm, "["+strings.ReplaceAll(tm.crux("events", "--json"), "\n", ",")+"]")
}

func (tm *team) awaitPane(agent, part string) {
	tm.Helper()
	tm.eventually(agent+" to show "+part, func() bool { return strings.Contains(tm.crux("peek", agent), part) })
}

func (tm *team) readFile(path string) string {
	tm.Helper()
	content, err := os.ReadFile(path)
	must(tm, err)
	return string(content)
}

func numbered(format string, n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf(format, i+1))
	}
	return texts
}
