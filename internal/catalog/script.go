// Package catalog knows which Lua connectors there are, and keeps the user's
// own. It runs none of them.
package catalog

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

// Origin says whose a script is.
type Origin string

// The origins. Of two enabled scripts with one short name, the later counts.
const (
	BuiltIn Origin = "builtin"
	User    Origin = "user"
	Project Origin = "project"
)
