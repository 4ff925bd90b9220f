package main

import "crux/e2e/realagent"

// A kind is an agent whose screens can be captured. Each has a file of its own.
type agentKind struct {
	// name is the adapter's folder under plugins.
	name  string
	setUp func(home, url string, projects ...string) (realagent.Agent, error)
	// args, if set, completes the arguments that a scene starts the agent with.
	args   func(given []string) []string
	scenes []scene
}

// A scene is one run of the agent. Its name has no hyphen, and starts its files' names.
type scene struct {
	name          string
	width, height int
	// notRoot runs the agent as nobody when the caller is root.
	notRoot bool
	steps   func(*pane)
}

var agentKinds = []agentKind{claudeKind, codexKind, geminiKind, openCodeKind}
