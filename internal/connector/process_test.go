package connector_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"crux/internal/connector"
	"crux/internal/connector/session"
	"crux/internal/proc"
)

// orphanHelpers defines two Lua functions. worker() returns the worker's pid. leave(handle) starts an orphan
// process and returns its pid. The orphan has its own process group, and its own session if setsid is
// installed.
const orphanHelpers = `local function leave(handle)
	local shell = "$(command -v setsid) sh -c 'echo $$; exec sleep 600 >/dev/null 2>&1' &"
	return tonumber(praxis.command_run_handle({ program = "sh", args = { "-c", shell } }, handle).stdout)
end
local function worker() return tonumber(praxis.command_run({ program = "sh", args = { "-c", "echo $PPID" } }).stdout) end
`

func processIDs(t *testing.T, printed string) (pids []int) {
	t.Helper()
	for word := range strings.FieldsSeq(printed) {
		pid, err := strconv.Atoi(word)
		if err != nil || !isAlive(pid) {
			t.Fatalf("%q does not list living processes", printed)
		}
		pids = append(pids, pid)
	}
	return pids
}

func promptForIDs(t *testing.T, opened *connector.Session) []int {
	t.Helper()
	reply, err := opened.Prompt(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return processIDs(t, reply.Text)
}

func isAlive(pid int) bool { return len(proc.Family{Root: pid, RootOnly: true}.Members()) > 0 }

func awaitEnd(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if err := proc.WaitForExit(pid, time.Minute); err != nil {
			t.Error(err)
		}
	}
}

func TestAllThatAScriptStartedEndsWithIt(t *testing.T) {
	const body, parentVariable = orphanHelpers + `return worker() .. " " .. leave()`, "CRUX_TEST_AS_PARENT"
	if os.Getenv(parentVariable) != "" {
		opened, err := connector.Open(t.Context(), turnScript(body+` .. praxis.stream("text", worker() .. " " .. leave()) .. praxis.sleep_ms(1e6)`),
			session.Settings{}, &recordingClient{onUpdate: func(update session.Update) { fmt.Println(update.Text) }})
		if err == nil {
			_, err = opened.Prompt(t.Context(), "")
		}
		t.Fatal(err)
	}
	t.Run("at Close", func(t *testing.T) {
		opened := openTurns(t, body, nil)
		pids := promptForIDs(t, opened)
		if leader, _ := syscall.Getpgid(pids[0]); leader != pids[0] {
			t.Error("the worker is in the group that gets Ctrl-C")
		}
		opened.Close()
		if isAlive(pids[0]) || isAlive(pids[1]) || !opened.HasEnded() {
			t.Error("something is left")
		}
	})
	t.Run("when the worker is killed", func(t *testing.T) {
		opened := openTurns(t, body, nil)
		pids := promptForIDs(t, opened)
		_ = syscall.Kill(pids[0], syscall.SIGKILL)
		awaitEnd(t, pids...)
		if _, err := opened.Prompt(t.Context(), ""); !strings.Contains(fmt.Sprint(err), "signal: killed") || !opened.HasEnded() {
			t.Errorf("got %v, gone %v", err, opened.HasEnded())
		}
	})
	t.Run("by the mark of the parent", func(t *testing.T) {
		mark := t.TempDir()
		t.Setenv(proc.MarkVariable, mark)
		promptForIDs(t, openTurns(t, body, nil))
		if members := (proc.Family{Mark: mark, RootOnly: true}).Members(); len(members) != 2 {
			t.Errorf("the mark finds %v", members)
		}
	})
	t.Run("when the parent is killed", func(t *testing.T) {
		isolateCache(t)
		parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAllThatAScriptStartedEndsWithIt$")
		parent.Env = append(os.Environ(), parentVariable+"=1")
		out, _ := parent.StdoutPipe()
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		line, err := bufio.NewReader(out).ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		pids := processIDs(t, line)
		_ = parent.Process.Kill()
		_ = parent.Wait()
		awaitEnd(t, pids...)
	})
}

func TestAnAbortEndsWhatTheStateNames(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opened := openTurns(t, orphanHelpers+`
		if prompt == "wait" then print() praxis.sleep_ms(1e6) end
		state.handle, state.process_id = "any / string", leave()
		return leave(state.handle) .. " " .. state.process_id .. " " .. leave("any")`, &recordingClient{onUpdate: func(session.Update) { cancel() }})
	pids := promptForIDs(t, opened)
	if _, err := opened.Prompt(ctx, "wait"); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if isAlive(pids[0]) || isAlive(pids[1]) || !isAlive(pids[2]) || !opened.HasEnded() {
		t.Errorf("alive: handle %v, process_id %v, other %v; gone %v", isAlive(pids[0]), isAlive(pids[1]), isAlive(pids[2]), opened.HasEnded())
	}
}

func TestAScriptEndsOnlyItsOwnProcesses(t *testing.T) {
	// The stranger has a name that nothing else on the machine has.
	shell, _ := exec.LookPath("sh")
	name := fmt.Sprint("crux", os.Getpid())
	program := t.TempDir() + "/" + name
	if err := os.Symlink(shell, program); err != nil {
		t.Fatal(err)
	}
	stranger := exec.CommandContext(t.Context(), program, "-c", "read line")
	input, _ := stranger.StdinPipe()
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = input.Close(), stranger.Wait() }()
	opened := openTurns(t, fmt.Sprintf(`
		local count
		state.process_id = %d
		local result = praxis.command_run({ program = %q, args = { "-c", "echo; sleep 600; :" },
			on_line = function() count = praxis.kill_processes_by_name(%q) end })
		return tostring(count > 0 and not result.success)`, stranger.Process.Pid, program, name), nil)
	wantReply(t, opened, "", "true")
	opened.Close()
	if !isAlive(stranger.Process.Pid) {
		t.Error("the script ended a process that it did not start")
	}
}
