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
	// isOurs says that this VM started it.
	isOurs bool
}

func (vm *VM) processFunctions() functions {
	vm.releasers["process_id"] = func(id lua.LValue) {
		if pid := int(lua.LVAsNumber(id)); slices.Contains(vm.startedProcesses(), pid) {
			vm.pages.closeProcess(pid)
			_ = proc.End(proc.Family{Root: pid}) // what is left ends with the worker
		}
	}
	return functions{
		"find_executables":       func(l *lua.LState) int { return pushValue(l, findExecutables(l.CheckString(1), os.Getenv("PATH"))) },
		"kill_processes_by_name": vm.killByName,
	}
}

// startedProcesses lists the living processes that this VM started, and theirs.
func (vm *VM) startedProcesses() []int {
	return proc.Family{Root: os.Getpid(), Mark: vm.mark}.Members()
}

func (vm *VM) killByName(l *lua.LState) int {
	name := l.CheckString(1)
	defer vm.beginSlowCall()()
	named := slices.DeleteFunc(vm.startedProcesses(), func(pid int) bool { return !proc.Named(pid, name) })
	var group sync.WaitGroup
	for _, pid := range named {
		group.Go(func() { _ = proc.End(proc.Family{Root: pid}) }) // what is left ends with the worker
	}
	group.Wait()
	return pushValue(l, len(named))
}

// checkChildEnded reports the end of a process_id that this VM started.
func (vm *VM) checkChildEnded() bool {
	if pid := int(lua.LVAsNumber(field(vm.state, "process_id"))); pid != vm.child.pid {
		vm.child = childProcess{pid, slices.Contains(vm.startedProcesses(), pid)}
		return false
	}
	return vm.child.isOurs && len(proc.Family{Root: vm.child.pid, Alone: true}.Members()) == 0
}
