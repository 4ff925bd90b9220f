// Package config finds, checks and watches a project's team file,
// .crux/config.yaml.
//
// Loading runs no program, so it is safe on a project that was just cloned.
// The keys are rows of the tables in keys.go; a new one needs a row and a field.
package config

import (
	"crux/generic"
	"crux/pkg/types"
)

// Config is a checked team file, with every default filled in.
type Config struct {
	// Path is the file, and Root the project's folder. Both are absolute.
	Path, Root string
	Project    struct{ Name string }
	// Agents is in the file's order, with replicas expanded. Env is as written:
	// see Expand.
	Agents []types.AgentConfig
	// Plugins holds generic_plugins by key.
	Plugins map[string]generic.Spec
	Routes  []Route
	Limits  Limits
}

// Limits bounds the work that a team may take on.
type Limits struct {
	// MaxHops is the depth of a chain of messages, each caused by the one before.
	MaxHops int
	// MaxAttempts is how often one message is tried against rate limits.
	MaxAttempts int
	// MaxQueue is the number of open messages in the whole team.
	MaxQueue int
}
