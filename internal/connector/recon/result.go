// Package recon reports how the user has set up an agent: its config files, MCP servers, skills and past
// sessions. It runs a connector's recon function, and converts whatever that returns to a typed Result with the
// secrets redacted. Start reading at Run.
package recon

// Result is what a recon found. No list in it is nil.
type Result struct {
	Authenticated bool           `json:"authenticated"`
	SignInUnknown bool           `json:"-"`
	Config        []Config       `json:"config"`
	Tools         Tools          `json:"tools"`
	Sessions      []Session      `json:"sessions"`
	ProjectPaths  []string       `json:"project_paths"`
	Metadata      map[string]any `json:"metadata"`
	// Notes say what could not be read or found out.
	Notes []string `json:"notes"`
}

// Config is a file of the agent's settings or instructions.
type Config struct {
	Path string `json:"path"`
	Type string `json:"type"`
	// Problem says why it could not be read, as in "is not valid JSON".
	Problem string `json:"problem,omitempty"`
}

// Tools is what the agent can use.
type Tools struct {
	MCPServers    []Server `json:"mcp_servers"`
	Skills        []Tool   `json:"skills"`
	InternalTools []Tool   `json:"internal_tools"`
}

// Server is an MCP server in one of the config files.
type Server struct {
	Name string `json:"name"`
	// Source is the file that defines the server. Project is "" if the server applies to all projects.
	Source      string   `json:"source"`
	Project     string   `json:"project"`
	Transport   string   `json:"transport"`
	Command     string   `json:"command"`
	Args        []string `json:"args"`
	URL         string   `json:"url"`
	EnvNames    []string `json:"env_names"`
	HeaderNames []string `json:"header_names"`
	// Enabled is the server's state in its project or, if it has none, in the current folder.
	Enabled bool `json:"enabled"`
	// SwitchedBy lists the settings outside the server's own entry that decide Enabled.
	SwitchedBy []Switch `json:"switched_by,omitempty"`
}

// Switch is a setting that turns a server on or off.
type Switch struct {
	Setting string `json:"setting"`
	Path    string `json:"path"`
	// Project is set if the setting applies to one project but is stored in a file outside that project.
	Project string `json:"project"`
}

// Tool is a skill, or one of the agent's built-in tools.
type Tool struct {
	Name        string `json:"name"`
	Kind        string `json:"kind,omitempty"`
	Description string `json:"description,omitempty"`
	Path        string `json:"path,omitempty"`
	Project     string `json:"project,omitempty"`
}

// Session is a past conversation. A connector may know no more than its id.
type Session struct {
	ID      string `json:"id"`
	Path    string `json:"path,omitempty"`
	Project string `json:"project,omitempty"`
	Title   string `json:"title,omitempty"`
	// Modified is an RFC 3339 time, unless the connector returned a string in another format.
	Modified string `json:"modified,omitempty"`
	Messages int    `json:"messages,omitempty"`
}

// WireResult is a Result as a node sends it. It adds SignInUnknown, which Result's JSON omits.
type WireResult struct {
	Result
	IsSignInUnknown bool `json:"sign_in_unknown,omitempty"`
}

// ToWire converts a result for sending to another machine.
func (r Result) ToWire() WireResult { return WireResult{r, r.SignInUnknown} }

// ToResult is the inverse of Result.ToWire.
func (s WireResult) ToResult() Result {
	s.SignInUnknown = s.IsSignInUnknown
	return s.Result
}
