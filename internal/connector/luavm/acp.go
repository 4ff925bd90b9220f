package luavm

import (
	"errors"
	"fmt"
	"path/filepath"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/acp"
	"crux/internal/connector/session"
)

// agents holds a VM's ACP agents by handle.
type agents struct {
	open map[string]*agent
	// latest is the handle of the last session made, and conversation its id.
	latest, conversation string
}

type agent struct {
	*acp.Agent
	dir        string
	hasSession bool
}

func (vm *VM) acpFunctions() functions {
	vm.agents.open = map[string]*agent{}
	return functions{"acp_start": vm.acpStart, "acp_create_session": vm.acpCreateSession, "acp_prompt": vm.acpPrompt, "acp_close": vm.acpClose}
}

func (vm *VM) acpStart(l *lua.LState) int {
	defer vm.patiently()()
	p, err := readProgram(l, l.CheckTable(1), vm.nextMark(""))
	vm.check(l, err)
	keepsTier := lua.LVAsBool(field(l.Get(1), "keeps_tier"))
	started, err := acp.Start(vm.ctx, acp.Program{Path: p.path, Args: p.args, Dir: p.dir, Env: p.env, KeepsTier: keepsTier}, vm.settings, vm.client)
	handle := fmt.Sprint("acp-", vm.commands.started)
	if err == nil {
		vm.agents.open[handle] = &agent{Agent: started, dir: p.dir}
	}
	vm.check(l, err)
	return give(l, handle)
}

func (vm *VM) agent(l *lua.LState) *agent {
	found := vm.agents.open[l.CheckString(1)]
	if found == nil {
		l.ArgError(1, "not a handle from acp_start, or closed")
	}
	return found
}

func (vm *VM) acpCreateSession(l *lua.LState) int {
	vm.newSession(l, text(l.Get(2)))
	return give(l, vm.agents.conversation)
}

// newSession resumes the session's conversation if it is the VM's first.
func (vm *VM) newSession(l *lua.LState, dir string) {
	defer vm.patiently()()
	agent, resume := vm.agent(l), ""
	if vm.agents.conversation == "" {
		resume = vm.settings.Resume
	}
	if dir == "" {
		dir = agent.dir
	}
	dir, err := filepath.Abs(dir)
	vm.check(l, err)
	id, err := agent.NewSession(vm.ctx, dir, resume)
	vm.check(l, err)
	agent.hasSession = true
	vm.agents.latest = l.CheckString(1)
	vm.agents.conversation = id
}

func (vm *VM) acpPrompt(l *lua.LState) int {
	defer vm.patiently()()
	agent := vm.agent(l)
	if !agent.hasSession {
		vm.newSession(l, "")
	}
	answer, err := agent.Prompt(vm.ctx, l.CheckString(2), l.ToBool(3), l.ToBool(4))
	if errors.As(err, new(session.Fault)) {
		err = vm.turn.note(err)
	}
	vm.check(l, err)
	vm.turn.markCut(answer.Cut)
	return give(l, answer.Text)
}

// acpClose takes a handle that is closed already, or nil.
func (vm *VM) acpClose(l *lua.LState) int {
	defer vm.patiently()()
	handle := text(l.Get(1))
	if agent := vm.agents.open[handle]; agent != nil {
		delete(vm.agents.open, handle)
		agent.Close()
	}
	return 0
}

func (a *agents) gone() bool {
	latest := a.open[a.latest]
	return latest != nil && latest.Gone()
}
