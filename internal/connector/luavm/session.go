package luavm

import (
	"cmp"
	"context"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/session"
)

// Open creates the VM's session.
func (vm *VM) Open(ctx context.Context, given Context) error {
	return vm.run(ctx, func() error {
		if vm.member("session_transact").Type() != lua.LTFunction {
			return vm.errorAt(0, "the connector has no `session_transact` function, so it cannot hold a session")
		}
		state, err := vm.invoke("create_session", given)
		if err != nil {
			return err
		}
		vm.state = state
		if state == lua.LNil {
			vm.state = vm.root.NewTable()
		}
		return nil
	})
}

// Transact runs a turn. One that is stopped releases what the state names.
func (vm *VM) Transact(ctx context.Context, given Context, prompt string) (session.Reply, error) {
	var response string
	err := vm.run(ctx, func() error {
		vm.turn = turn{}
		result, err := vm.invoke("session_transact", given, vm.state, lua.LString(prompt))
		if err != nil {
			return vm.turn.blame(err)
		}
		if state := field(result, "state"); state != lua.LNil {
			vm.state = state
		}
		if result.Type() == lua.LTTable {
			result = field(result, "response")
		}
		if result != lua.LNil && !lua.LVCanConvToString(result) {
			return vm.errorAt(0, "session_transact's response must be a string, not a "+result.Type().String())
		}
		response = text(result)
		return nil
	})
	if err == nil {
		return vm.turn.reply(response)
	}
	if ctx.Err() != nil {
		vm.release()
	}
	return session.Reply{}, err
}

// Close ends the session.
func (vm *VM) Close(ctx context.Context, given Context) error {
	defer vm.ClosePages()
	defer vm.release()
	return vm.run(ctx, func() error {
		_, err := vm.invoke("session_close", given, vm.state)
		return err
	})
}

func (vm *VM) release() {
	for key, release := range vm.releasers {
		if !vm.broken && field(vm.state, key) != lua.LNil {
			release(field(vm.state, key))
		}
	}
}

// Status names the agent's conversation, if it can, and tells whether the session is over.
func (vm *VM) Status() (conversation string, gone bool) {
	if vm.broken {
		return "", true
	}
	return cmp.Or(vm.agents.conversation, text(field(vm.state, "session_id"))), vm.agents.gone() || vm.pages.gone(text(field(vm.state, "cdp_handle"))) || vm.childGone()
}
