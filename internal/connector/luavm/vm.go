// Package luavm runs one Lua connector and provides its API, the `praxis` global (docs/lua-api.md). gopher-lua
// cannot interrupt a library call or limit a script's memory, so each VM needs its own process, which package
// connector provides.
//
// Start reading at New, which lists the groups of API functions; each group has its own file. connector.go and
// session.go call the script's functions, and run.go enforces timeouts and the memory limit.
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

// VM holds a connector and its session. It is not safe for concurrent use.
type VM struct {
	path string
	// isBuiltIn is true for an unchanged built-in script. Its errors have no line numbers, which would not help
	// a user.
	isBuiltIn bool
	settings  session.Settings
	client    session.Client
	// mark is the prefix of the process mark of every program that the script starts.
	mark string

	root      *lua.LState
	connector *lua.LTable
	state     lua.LValue
	// threads holds the Lua thread of the call in progress, followed by one for each nested pcall.
	threads []*lua.LState
	// ctx is cancelled to stop a call, and only then replaced. Calls share it because a coroutine keeps the
	// context under which it was created.
	ctx  context.Context
	stop context.CancelCauseFunc

	// lastLine is the script's line of the latest call that may hang.
	lastLine atomic.Int64
	// slowCalls counts the running calls that can be stopped, but may need several seconds for it.
	slowCalls atomic.Int32
	isBroken  bool

	turn     turn
	commands commands
	agents   acpAgents
	pages    pages
	child    childProcess
	// releasers maps a key of the session's state to the function that releases that resource on abort or
	// close.
	releasers map[string]func(value lua.LValue)
}

// functions is a group of functions of the `praxis` global.
type functions = map[string]lua.LGFunction

// New creates a VM. path is the script's name in error messages.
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
	groups := []functions{
		vm.fileFunctions(),
		vm.commandFunctions(),
		vm.processFunctions(),
		vm.acpFunctions(),
		vm.cdpFunctions(),
		vm.turnFunctions(),
		vm.utilityFunctions(),
	}
	for _, group := range groups {
		vm.root.SetFuncs(global, group)
	}
	vm.trackLines(global)
	vm.root.SetGlobal("praxis", global)
	return vm
}
