package luavm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

// turn is what a VM knows of the turn in progress besides the script's result. It is
// kept here so that a script which only passes on a library's text cannot lose it.
type turn struct {
	// noRetryMessages holds the errors that are no model's words. A script sees them as
	// strings, which it may catch, add to and raise again.
	noRetryMessages []string
	cut             types.Cut
	// calls holds the title of each tool call that is running, by its id.
	calls map[string]string
}

func (vm *VM) turnFunctions() functions {
	return functions{"fail": vm.raiseNoRetry, "mark_cut": vm.markCut, "tool_began": vm.toolBegan, "tool_ended": vm.toolEnded}
}

func (vm *VM) raiseNoRetry(l *lua.LState) int {
	l.Error(lua.LString(vm.turn.recordNoRetry(errors.New(l.CheckString(1))).Error()), 0)
	return 0
}

func (vm *VM) markCut(l *lua.LState) int {
	why := strings.Join(strings.Fields(l.CheckString(1)), " ")
	if why == "" {
		l.ArgError(1, "must say why the reply is cut")
	}
	vm.turn.markCut(types.Cut(why))
	return 0
}

func (vm *VM) toolBegan(l *lua.LState) int {
	call := l.CheckString(1)
	title := l.CheckString(2)
	if vm.turn.calls == nil {
		vm.turn.calls = map[string]string{}
	}
	if vm.turn.calls[call] != title {
		vm.turn.calls[call] = title
		vm.send(session.CallBegan(call, title))
	}
	return 0
}

// toolEnded skips a call that is not running, as agents tell of some ends twice.
func (vm *VM) toolEnded(l *lua.LState) int {
	call := l.CheckString(1)
	if title, running := vm.turn.calls[call]; running {
		delete(vm.turn.calls, call)
		vm.send(session.CallEnded(call, title, l.ToBool(2)))
	}
	return 0
}

// markCut keeps the first reason.
func (t *turn) markCut(why types.Cut) { t.cut = cmp.Or(t.cut, why) }

// recordNoRetry remembers an error as a fault, and returns it.
func (t *turn) recordNoRetry(err error) error {
	if err != nil && !slices.Contains(t.noRetryMessages, err.Error()) {
		t.noRetryMessages = append(t.noRetryMessages, err.Error())
	}
	return err
}

// classifyError makes a turn's error a session.Fault if it carries one.
func (t *turn) classifyError(err error) error {
	if slices.ContainsFunc(t.noRetryMessages, func(fault string) bool { return strings.Contains(err.Error(), strings.TrimSpace(fault)) }) {
		return session.Fault(err.Error())
	}
	return err
}

// reply makes a reply of the script's text. One that was cut before its first word is none.
func (t *turn) reply(text string) (session.Reply, error) {
	if t.cut != "" && t.cut != types.CutByRejection && strings.TrimSpace(text) == "" {
		return session.Reply{}, session.Fault(fmt.Sprintf("there is no reply, as %s", t.cut.Reason()))
	}
	return session.Reply{Text: t.cut.Mark(text), Cut: t.cut}, nil
}
