// Package luavm runs one Lua connector, and gives it the `praxis` global.
// gopher-lua cannot stop a library call or bound a script's memory, so a VM
// needs a process of its own, which package connector provides.
package luavm

import (
	"context"
	"os"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/session"
	"crux/internal/proc"
)

// The depths at which recursion becomes an error.
const (
	maxCallDepth  = 8000
	maxPcallDepth = 200
)

// VM holds a connector and its session, for one goroutine at a time.
type VM struct {
	path string
	// isBuiltIn says that the script is crux's own, whose lines mean nothing to a user.
	isBuiltIn bool
	settings  session.Settings
	client    session.Client
	// mark starts the proc mark of all that the script starts.
	mark string

	root      *lua.LState
	connector *lua.LTable
	state     lua.LValue
	// threads holds the call in progress, and then each pcall inside it.
	threads []*lua.LState
	// ctx ends when a call is stopped, and is then replaced. It outlasts the other
	// calls because a coroutine keeps the one that it was made under.
	ctx  context.Context
	stop context.CancelCauseFunc

	// lastLine is where the script last called something that may not return.
	lastLine atomic.Int64
	// slowCalls counts calls in progress that do stop, but may take seconds to.
	slowCalls atomic.Int32
	isBroken  bool

	turn     turn
	commands commands
	agents   acpAgents
	pages    pages
	child    childProcess
	// releasers gives, by its key in the state, what ends a resource on abort and close.
	releasers map[string]func(value lua.LValue)
}

// functions is a group of the `praxis` global.
type functions = map[string]lua.LGFunction

// New makes a VM for the script that errors call path.
func New(path string, settings session.Settings, client session.Client) *VM {
	vm := &VM{
		path: path, settings: settings, client: client, mark: os.Getenv(proc.MarkVariable),
		state: lua.LNil, releasers: map[string]func(lua.LValue){},
		// Every pcall gets a stack, so stacks start small.
		root: lua.NewState(lua.Options{
			CallStackSize: maxCallDepth, MinimizeStackMemory: true,
			RegistrySize: 128, RegistryGrowStep: 4096, RegistryMaxSize: 1 << 20,
		}),
	}
	vm.ctx, vm.stop = context.WithCancelCause(context.Background())
	vm.adaptLibraries()
	global := vm.root.NewTable()
	for _, group := range []functions{vm.fileFunctions(), vm.commandFunctions(), vm.processFunctions(), vm.acpFunctions(), vm.cdpFunctions(), vm.turnFunctions(), vm.utilityFunctions()} {
		vm.root.SetFuncs(global, group)
	}
	vm.trackLines(global)
	vm.root.SetGlobal("praxis", global)
	return vm
}
