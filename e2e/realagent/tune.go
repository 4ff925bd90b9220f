package realagent

import "strconv"

// noWasmOptimiser is a module that Node.js runs first, as NODE_OPTIONS takes no such flag of V8's.
const noWasmOptimiser = "data:text/javascript,import{setFlagsFromString}from'v8';setFlagsFromString('--liftoff-only')"

// Tune sets the agent's runtime up for a life of seconds, in which optimising compilers
// and the collector take a quarter of the processor time and win none of it back.
// It changes none of the agent's files.
func (a Agent) Tune() {
	// Bun, under Claude Code and OpenCode.
	a.Env["BUN_JSC_useDFGJIT"] = "0"
	a.Env["BUN_JSC_largeHeapSize"] = strconv.Itoa(256 << 20)
	a.Env["BUN_GC_TIMER_DISABLE"] = "1"
	// Node.js, under Gemini CLI.
	a.Env["NODE_OPTIONS"] = "--import=" + noWasmOptimiser
	// On a busy machine, its shell has lost a command's output through a terminal. It reads a pipe to the end.
	a.Env["GEMINI_PTY_INFO"] = "child_process"
}
