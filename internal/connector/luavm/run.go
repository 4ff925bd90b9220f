package luavm

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// MemoryLimit is the most memory that a script may use, in bytes.
const MemoryLimit = 512 << 20

var errMemory = fmt.Errorf("out of memory: a script may hold %d MiB", MemoryLimit>>20)

// How long a stopped call may take to return. programGrace applies during a slow call, such as ending a
// program, and libraryGrace otherwise.
const (
	libraryGrace = time.Second
	programGrace = 6 * time.Second
)

// IsBroken reports whether a call could not be stopped or ran out of memory. The VM must then not be used
// again, and its process should exit.
func (vm *VM) IsBroken() bool { return vm.isBroken }

// run calls work, which may use Lua, and stops it when ctx ends or memory runs out. run returns even if work
// hangs.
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
	stoppedAt := time.Now()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		waited := time.Since(stoppedAt)
		if waited > programGrace || waited > libraryGrace && vm.slowCalls.Load() == 0 {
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
	used := usedBytes()
	if used <= MemoryLimit {
		return false
	}
	if used > 2*MemoryLimit {
		return true
	}
	runtime.GC() // the excess may be garbage
	return usedBytes() > MemoryLimit
}

// beginSlowCall marks the start of a call that may need several seconds to stop. Call done at its end.
func (vm *VM) beginSlowCall() (done func()) {
	vm.slowCalls.Add(1)
	return func() { vm.slowCalls.Add(-1) }
}

// trackLines makes the named functions of a library, or all of them, record the script's line in lastLine. The
// stack of a call that hangs cannot be read safely afterwards.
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
