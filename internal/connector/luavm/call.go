package luavm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// luaFailure is a Lua error, with the line that the script itself had reached.
type luaFailure struct {
	value lua.LValue
	line  int
}

// protectedCall calls a function on a new Lua thread and catches its error. It replaces gopher-lua's PCall,
// which after an error loses the error's position and detaches every closure on the stack from its variables,
// even outside the protected call.
func (vm *VM) protectedCall(function lua.LValue, args ...lua.LValue) (results []lua.LValue, failure *luaFailure) {
	thread, _ := vm.root.NewThread() // root has no context to cancel
	thread.SetContext(vm.ctx)
	thread.Panic = func(l *lua.LState) { panic(&lua.ApiError{Object: l.Get(-1)}) }
	running := vm.root.G.CurrentThread
	vm.threads = append(vm.threads, thread)
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case *luaFailure:
			failure = thrown
		case *lua.ApiError:
			failure = &luaFailure{thrown.Object, vm.scriptLine(thread)}
		default:
			failure = &luaFailure{lua.LString(fmt.Sprint(thrown)), vm.scriptLine(thread)}
		}
		vm.threads = vm.threads[:len(vm.threads)-1]
		vm.root.G.CurrentThread = running
	}()
	thread.Push(function)
	for _, arg := range args {
		thread.Push(arg)
	}
	thread.Call(len(args), lua.MultRet)
	return arguments(thread, 1), nil
}

// scriptLine returns the innermost line of the script itself that is running, or 0.
func (vm *VM) scriptLine(l *lua.LState) int {
	for outer := len(vm.threads); ; outer-- {
		for level := range maxCallDepth {
			frame, ok := l.GetStack(level)
			if !ok {
				break
			}
			if _, err := l.GetInfo("Sl", frame, nil); err == nil && frame.Source == vm.path && frame.CurrentLine > 0 {
				return frame.CurrentLine
			}
		}
		if outer == 0 {
			return 0
		}
		l = vm.threads[outer-1]
	}
}

// call calls a Lua function and returns its first result.
func (vm *VM) call(function lua.LValue, args ...lua.LValue) (lua.LValue, error) {
	results, failure := vm.protectedCall(function, args...)
	if failure == nil {
		return append(results, lua.LNil)[0], nil
	}
	if vm.ctx.Err() != nil {
		return nil, vm.errorAt(failure.line, context.Cause(vm.ctx).Error())
	}
	message := vm.describeThrown(failure.value)
	// If the connector's function comes from a library, no line of the script was running.
	isLibraryOnly := failure.line == 0 && vm.lastLine.Load() == 0 && strings.HasPrefix(message, "praxis/")
	if isLibraryOnly || strings.HasPrefix(message, vm.path+":") {
		return nil, errors.New(message)
	}
	return nil, vm.errorAt(failure.line, message)
}

// describeThrown returns the message for a value that a script raised as an error.
func (vm *VM) describeThrown(thrown lua.LValue) string {
	if table, ok := thrown.(*lua.LTable); ok {
		results, failure := vm.protectedCall(vm.root.GetMetaField(table, "__tostring"), table)
		if failure == nil && len(results) > 0 {
			return results[0].String()
		}
		if encoded, err := encodeJSON(table, struct{}{}); err == nil {
			return string(encoded)
		}
	}
	message, _, _ := strings.Cut(thrown.String(), "\nstack traceback:")
	return strings.TrimSpace(message)
}

// errorAt returns an error of the form `file:line: message`. If line is 0, it uses lastLine. A built-in's error
// gets no position, except for a bug, where Lua has put one in the message.
func (vm *VM) errorAt(line int, message string) error {
	if vm.isBuiltIn {
		return errors.New(message)
	}
	if line == 0 {
		line = max(1, int(vm.lastLine.Load()))
	}
	return fmt.Errorf("%s:%d: %s", vm.path, line, message)
}

// raiseIfFailed raises a Lua error if the call has been stopped, or else if err is not nil.
func (vm *VM) raiseIfFailed(l *lua.LState, err error) {
	if vm.ctx.Err() != nil {
		err = context.Cause(vm.ctx)
	}
	switch {
	case err == nil:
	case vm.isBuiltIn:
		l.Error(lua.LString(err.Error()), 0)
	default:
		l.RaiseError("%s", err.Error())
	}
}
