package main

import "crux/e2e/realagent"

// An agentKind is an agent whose screens can be recorded. Each has a file of its own.
type agentKind struct {
	// name is the adapter's folder under plugins.
	name  string
	setUp func(home, url string, projects ...string) (realagent.Agent, error)
	// args, if set, completes the arguments that a scene starts the agent with.
	args   func(given []string) []string
	scenes []scene
}

// A scene is a script for one run of the agent, which records some screens. Its name starts the
// names of their files, and has no hyphen.
type scene struct {
	name          string
	width, height int
	// notRoot runs the agent as the user nobody when the caller is root.
	notRoot bool
	steps   func(*pane)
}

var agentKinds = []agentKind{claudeKind, codexKind, geminiKind, openCodeKind}
