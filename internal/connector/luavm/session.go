package luavm

import (
	"cmp"
	"context"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/session"
)

// Open creates the VM's session.
func (vm *VM) Open(ctx context.Context, callContext CallContext) error {
	return vm.run(ctx, func() error {
		if vm.connectorField("session_transact").Type() != lua.LTFunction {
			return vm.errorAt(0, "the connector has no `session_transact` function, so it cannot hold a session")
		}
		state, err := vm.invoke("create_session", callContext)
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

// Transact runs one turn. If the turn is stopped, Transact releases the resources that the session's state
// names.
func (vm *VM) Transact(ctx context.Context, callContext CallContext, prompt string) (session.Reply, error) {
	var response string
	err := vm.run(ctx, func() error {
		vm.turn = turn{}
		result, err := vm.invoke("session_transact", callContext, vm.state, lua.LString(prompt))
		if err != nil {
			return vm.turn.classifyError(err)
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
		response = asString(result)
		return nil
	})
	if err == nil {
		return vm.turn.reply(response)
	}
	if ctx.Err() != nil {
		vm.releaseResources()
	}
	return session.Reply{}, err
}

// Close ends the session.
func (vm *VM) Close(ctx context.Context, callContext CallContext) error {
	defer vm.ClosePages()
	defer vm.releaseResources()
	return vm.run(ctx, func() error {
		_, err := vm.invoke("session_close", callContext, vm.state)
		return err
	})
}

func (vm *VM) releaseResources() {
	for key, release := range vm.releasers {
		if !vm.isBroken && field(vm.state, key) != lua.LNil {
			release(field(vm.state, key))
		}
	}
}

// Status returns the id of the agent's conversation, if it has one, and whether the session has ended. It also
// starts to track a new process_id in the state, so call it after each operation.
func (vm *VM) Status() (conversation string, hasEnded bool) {
	if vm.isBroken {
		return "", true
	}
	vm.trackChild()
	conversation = cmp.Or(vm.agents.conversation, asString(field(vm.state, "session_id")))
	pageHandle := asString(field(vm.state, "cdp_handle"))
	return conversation, vm.agents.hasEnded() || vm.pages.hasEnded(pageHandle) || vm.child.hasEnded()
}
