// Package catalog knows which Lua connectors there are, and keeps the user's
// own. It runs none of them.
package catalog

import (
	"crypto/sha256"
	"fmt"
)

// Script is a connector's source, and where it came from.
type Script struct {
	ShortName string `json:"short_name"`
	Origin    Origin `json:"origin"`
	// Path is the file, and what errors call the script. A built-in's is SHORT_NAME.lua.
	Path    string `json:"path"`
	Enabled bool   `json:"enabled"`
	// Active says that this is the script that its short name means.
	Active bool `json:"active"`
	// Error says why the file cannot be read, or has no usable name.
	Error  string `json:"error"`
	Source string `json:"source,omitempty"`
}

// Revision tells its source from any other.
func (s Script) Revision() string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(s.Source))) }

// Paths lists the files of some scripts.
func Paths(scripts []Script) []string {
	paths := make([]string, len(scripts))
	for i, script := range scripts {
		paths[i] = script.Path
	}
	return paths
}

// Origin says whose a script is.
type Origin string

// The origins. Of two enabled scripts with one short name, the later counts.
const (
	BuiltIn Origin = "builtin"
	User    Origin = "user"
	Project Origin = "project"
)
