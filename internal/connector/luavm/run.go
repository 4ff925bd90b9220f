package luavm

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// MemoryLimit bounds what a script holds, in bytes.
const MemoryLimit = 512 << 20

var errMemory = fmt.Errorf("out of memory: a script may hold %d MiB", MemoryLimit>>20)

// How long a stopped call may take to return: in a library, and while it ends a program.
const (
	libraryGrace = time.Second
	programGrace = 6 * time.Second
)

// IsBroken reports that a call could not be stopped or ran out of memory. The VM
// must not be used again, and its process should end.
func (vm *VM) IsBroken() bool { return vm.isBroken }

// run does work with Lua, and stops it when ctx ends or memory runs out. It
// returns even if the work does not.
func (vm *VM) run(ctx context.Context, work func() error) error {
	if vm.ctx.Err() != nil {
		vm.ctx, vm.stop = context.WithCancelCause(context.Background())
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for vm.ctx.Err() == nil {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			vm.stop(context.Cause(ctx))
		case <-ticker.C:
			if outOfMemory() {
				vm.isBroken = true
				vm.stop(errMemory)
			}
		}
	}
	for start := time.Now(); ; {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		if waited := time.Since(start); waited > programGrace || waited > libraryGrace && vm.slowCalls.Load() == 0 {
			vm.isBroken = true
			return vm.errorAt(0, context.Cause(vm.ctx).Error())
		}
	}
}

func outOfMemory() bool {
	usedBytes := func() uint64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64() + sample[1].Value.Uint64()
	}
	if now := usedBytes(); now <= MemoryLimit || now > 2*MemoryLimit {
		return now > MemoryLimit
	}
	runtime.GC() // it may be garbage
	return usedBytes() > MemoryLimit
}

// beginSlowCall marks a call that may take seconds to stop, until its result is called.
func (vm *VM) beginSlowCall() (done func()) {
	vm.slowCalls.Add(1)
	return func() { vm.slowCalls.Add(-1) }
}

// trackLines has the named functions of a library, or all, note the script's
// line, since the stack of a call that hangs cannot be read safely.
func (vm *VM) trackLines(library lua.LValue, names ...string) {
	table := library.(*lua.LTable)
	if names == nil {
		table.ForEach(func(name, _ lua.LValue) { names = append(names, name.String()) })
	}
	for _, name := range names {
		if function, ok := table.RawGetString(name).(*lua.LFunction); ok {
			inner := function.GFunction
			function.GFunction = func(l *lua.LState) int {
				vm.lastLine.Store(int64(vm.scriptLine(l)))
				return inner(l)
			}
		}
	}
}
