package luavm

import (
	"os"
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/proc"
)

// child is the process that the state's process_id names.
type child struct {
	pid int
	// ours says that this VM started it.
	ours bool
}

func (vm *VM) processFunctions() functions {
	vm.releasers["process_id"] = func(id lua.LValue) {
		if pid := int(lua.LVAsNumber(id)); slices.Contains(vm.started(), pid) {
			vm.pages.closeProcess(pid)
			_ = proc.End(proc.Family{Root: pid}) // what is left ends with the worker
		}
	}
	return functions{
		"find_executables":       func(l *lua.LState) int { return give(l, executables(l.CheckString(1), os.Getenv("PATH"))) },
		"kill_processes_by_name": vm.killByName,
	}
}

// started lists the living processes that this VM started, and theirs.
func (vm *VM) started() []int { return proc.Family{Root: os.Getpid(), Mark: vm.mark}.Members() }

func (vm *VM) killByName(l *lua.LState) int {
	name := l.CheckString(1)
	defer vm.patiently()()
	named := slices.DeleteFunc(vm.started(), func(pid int) bool { return !proc.Named(pid, name) })
	var ending sync.WaitGroup
	for _, pid := range named {
		ending.Go(func() { _ = proc.End(proc.Family{Root: pid}) }) // what is left ends with the worker
	}
	ending.Wait()
	return give(l, len(named))
}

// childGone reports the end of a process_id that this VM started.
func (vm *VM) childGone() bool {
	if pid := int(lua.LVAsNumber(field(vm.state, "process_id"))); pid != vm.child.pid {
		vm.child = child{pid, slices.Contains(vm.started(), pid)}
		return false
	}
	return vm.child.ours && len(proc.Family{Root: vm.child.pid, Alone: true}.Members()) == 0
}
