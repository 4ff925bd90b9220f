package luavm

import (
	"os"
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/proc"
)

// childProcess is the process that the state's process_id names.
type childProcess struct {
	pid int
	// isOurs is true if this VM started the process.
	isOurs bool
}

func (vm *VM) processFunctions() functions {
	vm.releasers["process_id"] = func(id lua.LValue) {
		pid := int(lua.LVAsNumber(id))
		if slices.Contains(vm.startedProcesses(), pid) {
			vm.pages.closeProcess(pid)
			_ = proc.Terminate(proc.Family{Root: pid}) // what is left ends with the worker
		}
	}
	return functions{
		"find_executables":       func(l *lua.LState) int { return pushValue(l, findExecutables(l.CheckString(1), os.Getenv("PATH"))) },
		"kill_processes_by_name": vm.killByName,
	}
}

// startedProcesses lists the running processes that this VM started, and their descendants.
func (vm *VM) startedProcesses() []int {
	return proc.Family{Root: os.Getpid(), Mark: vm.mark}.Members()
}

func (vm *VM) killByName(l *lua.LState) int {
	name := l.CheckString(1)
	defer vm.beginSlowCall()()
	named := slices.DeleteFunc(vm.startedProcesses(), func(pid int) bool { return !proc.HasName(pid, name) })
	var group sync.WaitGroup
	for _, pid := range named {
		group.Go(func() { _ = proc.Terminate(proc.Family{Root: pid}) }) // what is left ends with the worker
	}
	group.Wait()
	return pushValue(l, len(named))
}

// trackChild records the process that the state's process_id names, if that has changed.
func (vm *VM) trackChild() {
	pid := int(lua.LVAsNumber(field(vm.state, "process_id")))
	if pid != vm.child.pid {
		vm.child = childProcess{pid: pid, isOurs: slices.Contains(vm.startedProcesses(), pid)}
	}
}

// hasEnded reports whether the process was started by this VM and has exited.
func (c childProcess) hasEnded() bool {
	return c.isOurs && len(proc.Family{Root: c.pid, RootOnly: true}.Members()) == 0
}
