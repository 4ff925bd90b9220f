package luavm

import (
	"errors"
	"fmt"
	"path/filepath"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/acp"
	"crux/internal/connector/session"
)

// acpAgents holds a VM's ACP agents by handle.
type acpAgents struct {
	open map[string]*acpAgent
	// latest is the handle of the newest session, and conversation is that session's id.
	latest, conversation string
}

type acpAgent struct {
	*acp.Agent
	dir        string
	hasSession bool
}

func (vm *VM) acpFunctions() functions {
	vm.agents.open = map[string]*acpAgent{}
	return functions{
		"acp_start":          vm.acpStart,
		"acp_create_session": vm.acpCreateSession,
		"acp_prompt":         vm.acpPrompt,
		"acp_close":          vm.acpClose,
	}
}

func (vm *VM) acpStart(l *lua.LState) int {
	defer vm.beginSlowCall()()
	p, err := readProgram(l, l.CheckTable(1), vm.nextMark(""))
	vm.raiseIfFailed(l, err)
	keepsTier := lua.LVAsBool(field(l.Get(1), "keeps_tier"))
	spec := acp.Program{Path: p.path, Args: p.args, Dir: p.dir, Env: p.env, KeepsTier: keepsTier}
	started, err := acp.Start(vm.ctx, spec, vm.settings, vm.client)
	handle := fmt.Sprint("acp-", vm.commands.started)
	if err == nil {
		// Store it before raiseIfFailed, which also raises if the call was stopped meanwhile.
		vm.agents.open[handle] = &acpAgent{Agent: started, dir: p.dir}
	}
	vm.raiseIfFailed(l, err)
	return pushValue(l, handle)
}

func (vm *VM) agentArgument(l *lua.LState) *acpAgent {
	found := vm.agents.open[l.CheckString(1)]
	if found == nil {
		l.ArgError(1, "not a handle from acp_start, or closed")
	}
	return found
}

func (vm *VM) acpCreateSession(l *lua.LState) int {
	vm.newSession(l, asString(l.Get(2)))
	return pushValue(l, vm.agents.conversation)
}

// newSession creates an ACP session. The VM's first one resumes Settings.Resume.
func (vm *VM) newSession(l *lua.LState, dir string) {
	defer vm.beginSlowCall()()
	agent := vm.agentArgument(l)
	resume := ""
	if vm.agents.conversation == "" {
		resume = vm.settings.Resume
	}
	if dir == "" {
		dir = agent.dir
	}
	dir, err := filepath.Abs(dir)
	vm.raiseIfFailed(l, err)
	id, err := agent.NewSession(vm.ctx, dir, resume)
	vm.raiseIfFailed(l, err)
	agent.hasSession = true
	vm.agents.latest = l.CheckString(1)
	vm.agents.conversation = id
}

func (vm *VM) acpPrompt(l *lua.LState) int {
	defer vm.beginSlowCall()()
	agent := vm.agentArgument(l)
	if !agent.hasSession {
		vm.newSession(l, "")
	}
	answer, err := agent.Prompt(vm.ctx, l.CheckString(2), l.ToBool(3), l.ToBool(4))
	if errors.As(err, new(session.NoRetryError)) {
		err = vm.turn.recordNoRetry(err)
	}
	vm.raiseIfFailed(l, err)
	vm.turn.markCut(answer.Cut)
	return pushValue(l, answer.Text)
}

// acpClose ignores nil and a handle that is already closed.
func (vm *VM) acpClose(l *lua.LState) int {
	defer vm.beginSlowCall()()
	handle := asString(l.Get(1))
	if agent := vm.agents.open[handle]; agent != nil {
		delete(vm.agents.open, handle)
		agent.Close()
	}
	return 0
}

func (a *acpAgents) hasEnded() bool {
	latest := a.open[a.latest]
	return latest != nil && latest.HasEnded()
}
