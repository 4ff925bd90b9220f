// Package e2e holds the whole-program tests. They run the built crux with a real tmux,
// and either scripted agents or real agents that talk to a mock of their model.
//
// # Writing a test
//
// Each test has a project, a home and a tmux server of its own, so tests run in parallel:
//
//	//go:build e2e
//
//	func TestAMessageWaitsForTheTurnBeforeIt(t *testing.T) {
//		tm := startTeam(t, "agents: {a: {plugin: fake}}") // writes the team file, and runs `crux up`
//		tm.startTurn("a", "hold first")                   // a is busy until the gate "first" opens
//		id := tm.crux("send", "a", "say hello")           // any command that must succeed
//		equal(t, tm.message(id).Status, types.StatusQueued)
//		tm.openGate("first")
//		equal(t, tm.crux("wait", id), "hello")
//		tm.expectPrompts("a", "hold first", "say hello")
//	}
//
// tm.ask sends a message and returns its reply, tm.mustFail runs a command that must fail, and decode
// reads a command's --json. Never sleep: wait with tm.awaitState, tm.awaitStatus or tm.awaitTeam, or with
// tm.eventually where crux has no event. A test that fails logs the team's status, events and screens.
//
// The shared helpers are in these files:
//
//	harness_team_test.go      startTeam: a team, its commands, and the waits
//	harness_task_test.go      startTasks: a team in a git repository, whose agents run shell scripts
//	harness_real_test.go      startReal: a team of real agents, with a mock model
//	harness_node_test.go      startHub: a team that nodes can join
//	night_harness_test.go     newNight: a plan whose agents and gate meet faults, and its judge
//	harness_terminal_test.go  newTerminal: the user's terminal, for attach and the dashboard
//
// # Scripting an agent
//
// The text of a message tells the agent what to do. Each package's comment has the full list.
//
// The plugin "fake" runs e2e/fakeagent, which takes commands such as these:
//
//	say TEXT      reply with TEXT
//	hold GATE     stay busy until tm.openGate(GATE); this is only a signal, not a task's gate
//	ask           ask for an approval
//	run COMMAND   reply with the output of a shell command
//	exit N        exit with a status
//
// A real agent passes the text to e2e/mockapi, which looks for keywords such as these:
//
//	SAY:text          reply with text
//	BASH:command      call the agent's shell tool
//	CRUX:name {json}  call one of crux's tools
//	HOLD:name         send nothing until tm.model.Release(name)
//	FAIL:limit        fail with a usage limit; also 429, 500, too-long and others
//
// e2e/fakeacp is a scripted ACP agent, and e2e/chatpage a scripted chat page for browser agents.
// e2e/fakeagent/coder works on tasks as a model does, in several steps, and goes on from what its folder holds.
//
// # Build tags
//
// Every test file here needs the tag e2e. One that starts a real agent has "//go:build e2e && agents",
// and needs the pinned agents that `make tools` installs. To run one test:
//
//	go test -tags e2e,agents ./e2e -run TestFiftySendersAtOnce
package e2e
