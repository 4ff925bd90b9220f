package plugins

// Versioned knows its agent's releases, for `crux doctor`.
type Versioned interface {
	Release() Release
}

// Release says how to get an agent and how to ask for its version.
type Release struct {
	// Tested is the version that the adapter's rules were checked against.
	Tested string
	// Install is a command that installs that version.
	Install string
	// Args make the program print its version and exit. Env, as NAME=VALUE, keeps
	// it from updating itself meanwhile.
	Args, Env []string
}
