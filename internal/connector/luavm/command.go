package luavm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/proc"
)

// commands tracks the commands that a VM has started.
type commands struct {
	started int
	// running maps the mark of each running command to its cancel function. There can be several, because an
	// on_line callback can start another command.
	running map[string]context.CancelCauseFunc
}

func (vm *VM) commandFunctions() functions {
	vm.commands.running = map[string]context.CancelCauseFunc{}
	vm.releasers["handle"] = func(handle lua.LValue) { vm.abortHandle(asString(handle)) }
	return functions{
		"command_run":          func(l *lua.LState) int { return vm.commandRun(l, "") },
		"command_run_handle":   func(l *lua.LState) int { return vm.commandRun(l, asString(l.Get(2))) },
		"command_abort_handle": func(l *lua.LState) int { return pushValue(l, vm.abortHandle(asString(l.Get(1)))) },
	}
}

func (vm *VM) handleMark(handle string) string {
	return fmt.Sprintf("%s%.8x/", vm.mark, sha256.Sum256([]byte(handle)))
}

// nextMark returns a unique process mark for a new program and its descendants.
func (vm *VM) nextMark(handle string) string {
	vm.commands.started++
	return fmt.Sprintf("%s%d/", vm.handleMark(handle), vm.commands.started)
}

// abortHandle ends a handle's commands and their background processes, and reports whether there were any.
func (vm *VM) abortHandle(handle string) bool {
	if handle == "" {
		return false
	}
	defer vm.beginSlowCall()()
	family := proc.Family{Mark: vm.handleMark(handle)}
	for mark, stop := range vm.commands.running {
		if strings.HasPrefix(mark, family.Mark) {
			defer stop(errors.New("aborted"))
		}
	}
	return len(family.Members()) > 0 && proc.Terminate(family) == nil
}

func (vm *VM) commandRun(l *lua.LState, handle string) int {
	spec := l.CheckTable(1)
	mark := vm.nextMark(handle)
	ctx, stop := context.WithCancelCause(vm.ctx)
	defer stop(nil)
	vm.commands.running[mark] = stop
	defer delete(vm.commands.running, mark)
	timeoutSeconds := lua.LVAsNumber(field(spec, "timeout_secs"))
	if timeoutSeconds > 0 {
		timer := time.AfterFunc(seconds(timeoutSeconds), func() { stop(fmt.Errorf("timed out after %s s", timeoutSeconds)) })
		defer timer.Stop()
	}
	onLine, _ := field(spec, "on_line").(*lua.LFunction)
	stdout := newStdoutBuffer(onLine != nil, stop)
	stderr := &tailBuffer{}
	status := -1
	p, err := readProgram(l, spec, mark)
	if err == nil {
		cmd := exec.Command(p.path, p.args...)
		cmd.Dir = p.dir
		cmd.Env = p.env
		cmd.Stdout = stdout
		cmd.Stderr = stderr
		if stdin := asString(field(spec, "stdin")); stdin != "" {
			cmd.Stdin = strings.NewReader(stdin)
		}
		err = vm.runCommand(ctx, cmd, mark, stdout.arrived, func(last bool) {
			for line := range stdout.takeLines(last) {
				_ = l.CallByParam(lua.P{Fn: onLine}, lua.LString(line)) // without Protect, it raises a Lua error
			}
		})
		status = cmd.ProcessState.ExitCode()
	}
	vm.raiseIfFailed(l, nil)
	if err != nil {
		status = -1
		if stderr.String() != "" {
			fmt.Fprintln(stderr)
		}
		fmt.Fprint(stderr, err)
	}
	return pushValue(l, fields{"success": status == 0, "status": status, "stdout": stdout.String(), "stderr": stderr.String()})
}

// runCommand runs cmd, and calls deliver whenever output has arrived and once at the end. It returns an error
// if the command did not start, or did not exit by itself.
func (vm *VM) runCommand(ctx context.Context, cmd *exec.Cmd, mark string, arrived <-chan struct{}, deliver func(last bool)) error {
	// A separate process group keeps a command's `kill 0` from reaching the worker.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // for a background child that keeps the pipes open
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the result
		close(exited)
	}()
	defer func() { // also when deliver raises an error
		select {
		case <-exited:
		default:
			defer vm.beginSlowCall()()
			_ = proc.Terminate(proc.Family{Root: cmd.Process.Pid, Mark: mark}) // what is left ends with the worker
			<-exited
		}
	}()
	for ctx.Err() == nil {
		select {
		case <-arrived:
			deliver(false)
		case <-ctx.Done():
		case <-exited:
			deliver(true)
			if ctx.Err() == nil && !cmd.ProcessState.Exited() {
				return errors.New(cmd.ProcessState.String())
			}
			return context.Cause(ctx)
		}
	}
	return context.Cause(ctx)
}

// execute replaces os.execute with a version that can be stopped.
func (vm *VM) execute(l *lua.LState) int {
	cmd := exec.Command("/bin/sh", "-c", l.OptString(1, "exit 1"))
	mark := vm.nextMark("")
	cmd.Env = append(cmd.Environ(), proc.MarkVariable+"="+mark)
	_ = vm.runCommand(vm.ctx, cmd, mark, nil, func(bool) {}) // the status is -1
	vm.raiseIfFailed(l, nil)
	return pushValue(l, cmd.ProcessState.ExitCode())
}
