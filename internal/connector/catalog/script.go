// Package catalog lists the Lua connectors (built-in, the user's and the project's), and stores the user's
// scripts. It never runs a script.
//
// Start reading at Script and at list.go. save.go changes the user's scripts, and hub.go passes a hub's scripts
// to its nodes.
package catalog

import (
	"crypto/sha256"
	"fmt"
)

// Script is a connector's source, and where it came from.
type Script struct {
	ShortName string `json:"short_name"`
	Origin    Origin `json:"origin"`
	// Path is the script's file, and its name in error messages. For a built-in it is SHORT_NAME.lua.
	Path    string `json:"path"`
	Enabled bool   `json:"enabled"`
	// Active is true if the short name resolves to this script: it is the enabled one with the highest
	// precedence.
	Active bool `json:"active"`
	// Error says why the file cannot be read, or has no usable name.
	Error  string `json:"error"`
	Source string `json:"source,omitempty"`
}

// Revision returns a hash of the script's source.
func (s Script) Revision() string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(s.Source))) }

// Paths lists the files of some scripts.
func Paths(scripts []Script) []string {
	paths := make([]string, len(scripts))
	for i, script := range scripts {
		paths[i] = script.Path
	}
	return paths
}

// Origin says where a script comes from.
type Origin string

// The origins, from the lowest precedence to the highest.
const (
	BuiltIn Origin = "builtin"
	User    Origin = "user"
	Project Origin = "project"
)
