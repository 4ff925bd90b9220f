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

// turn is the state of the turn in progress, apart from the script's result. The VM keeps it, so that it is not
// lost when a script returns only the text that a library gave it.
type turn struct {
	// noRetryMessages holds the messages of the errors that did not come from the model. They are kept as text
	// because a script may catch one, add to it and raise it again.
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

// toolEnded ignores a call that is not running, because agents report the end of some calls twice.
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

// recordNoRetry adds err, if it is not nil, to noRetryMessages, and returns it.
func (t *turn) recordNoRetry(err error) error {
	if err != nil && !slices.Contains(t.noRetryMessages, err.Error()) {
		t.noRetryMessages = append(t.noRetryMessages, err.Error())
	}
	return err
}

// classifyError converts a turn's error to a session.NoRetryError if it contains one of noRetryMessages.
func (t *turn) classifyError(err error) error {
	for _, message := range t.noRetryMessages {
		if strings.Contains(err.Error(), strings.TrimSpace(message)) {
			return session.NoRetryError(err.Error())
		}
	}
	return err
}

// reply builds the turn's reply from the script's text. A reply that was cut before its first word is an error,
// unless a rejected permission cut it.
func (t *turn) reply(text string) (session.Reply, error) {
	if t.cut != "" && t.cut != types.CutByRejection && strings.TrimSpace(text) == "" {
		return session.Reply{}, session.NoRetryError(fmt.Sprintf("there is no reply, as %s", t.cut.Reason()))
	}
	return session.Reply{Text: t.cut.Mark(text), Cut: t.cut}, nil
}
