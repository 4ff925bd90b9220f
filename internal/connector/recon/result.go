// Package recon reports what the user's own agent is set up with. It runs a
// connector's recon, and makes of whatever that returns one typed result that
// holds no secret.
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
	// Source is the file that defines it. Project is "" if it is there for all.
	Source      string   `json:"source"`
	Project     string   `json:"project"`
	Transport   string   `json:"transport"`
	Command     string   `json:"command"`
	Args        []string `json:"args"`
	URL         string   `json:"url"`
	EnvNames    []string `json:"env_names"`
	HeaderNames []string `json:"header_names"`
	// Enabled is its state in its project, or else in the current folder.
	Enabled bool `json:"enabled"`
	// SwitchedBy are the settings outside its own entry that decide that.
	SwitchedBy []Switch `json:"switched_by,omitempty"`
}

// Switch is a setting that turns a server on or off.
type Switch struct {
	Setting string `json:"setting"`
	Path    string `json:"path"`
	// Project is set if it is for one project, in a file that is not that project's.
	Project string `json:"project"`
}

// Tool is a skill, or one of the agent's own tools.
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
	// Modified is in RFC 3339, unless the connector gave a text of its own.
	Modified string `json:"modified,omitempty"`
	Messages int    `json:"messages,omitempty"`
}

// Sent is a Result on its way from another machine, with what its JSON leaves out.
type Sent struct {
	Result
	IsSignInUnknown bool `json:"sign_in_unknown,omitempty"`
}

// Send readies a result for the way.
func (r Result) Send() Sent { return Sent{r, r.SignInUnknown} }

// Receive undoes Send.
func (s Sent) Receive() Result {
	s.SignInUnknown = s.IsSignInUnknown
	return s.Result
}
