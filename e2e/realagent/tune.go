package realagent

import "strconv"

// noWasmOptimiser is a module that sets a V8 flag, since NODE_OPTIONS does not accept that flag directly.
const noWasmOptimiser = "data:text/javascript,import{setFlagsFromString}from'v8';setFlagsFromString('--liftoff-only')"

// Tune configures the agent's runtime for a process that lives only seconds. There, the optimising compilers
// and the garbage collector take a quarter of the CPU time and gain nothing. It changes none of the agent's files.
func (a Agent) Tune() {
	// Bun, under Claude Code and OpenCode.
	a.Env["BUN_JSC_useDFGJIT"] = "0"
	a.Env["BUN_JSC_largeHeapSize"] = strconv.Itoa(256 << 20)
	a.Env["BUN_GC_TIMER_DISABLE"] = "1"
	// Node.js, under Gemini CLI.
	a.Env["NODE_OPTIONS"] = "--import=" + noWasmOptimiser
	// On a busy machine, Gemini CLI has lost a command's output when it read it from a terminal. It reads a pipe to the end.
	a.Env["GEMINI_PTY_INFO"] = "child_process"
}
