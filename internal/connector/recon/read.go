package recon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"crux/internal/redact"
)

// readResult converts what a connector's recon returned to a Result, and appends notes to its Notes.
func readResult(returned json.RawMessage, notes ...string) (Result, error) {
	var tree any
	if err := json.Unmarshal(returned, &tree); err != nil {
		return Result{}, fmt.Errorf("read the recon's result: %w", err)
	}
	r := newReader()
	r.secrets.LearnFrom(tree)
	top := asRecord(tree)
	tools := asRecord(top["tools"])
	result := Result{
		Authenticated: top["authenticated"] != nil && top["authenticated"] != false,
		Config:        mapSlice(asRecords(top.get("config", "config_items"), "path"), r.config),
		Tools: Tools{
			MCPServers:    mapSlice(asRecords(tools["mcp_servers"], "name"), r.server),
			Skills:        mapSlice(asRecords(tools["skills"], "name"), r.tool),
			InternalTools: mapSlice(asRecords(tools["internal_tools"], "name"), r.tool),
		},
		Sessions:     mapSlice(asRecords(top["sessions"], "id"), r.session),
		ProjectPaths: mapSlice(asRecords(top["project_paths"], "path"), r.projectPath),
		Metadata:     r.metadata(top["metadata"]),
		Notes:        mapSlice(append(asTexts(top["notes"]), notes...), r.note),
	}
	slices.SortStableFunc(result.Sessions, func(a, b Session) int { return strings.Compare(b.Modified, a.Modified) })
	result.SignInUnknown = top["authenticated"] == nil
	if result.SignInUnknown {
		result.Notes = append(result.Notes, "the connector does not say whether the agent is signed in")
	}
	return result, nil
}

// reader redacts secrets from each field that it copies. It drops whatever has no field in a Result, such as a
// file's contents.
type reader struct{ secrets redact.Strict }

func newReader() *reader {
	r := &reader{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		r.secrets.Learn(name, value)
	}
	return r
}

// path redacts a path, unless the file exists: the user must be able to open it.
func (r *reader) path(path string) string {
	if _, err := os.Lstat(path); err == nil {
		return path
	}
	return r.secrets.Name(path)
}

func (r *reader) projectPath(project record) string { return r.path(project.text("path")) }

func (r *reader) note(note string) string {
	path, rest, _ := strings.Cut(note, " ")
	if strings.HasPrefix(path, "/") {
		return r.path(path) + " " + r.secrets.Error(rest)
	}
	return r.secrets.Error(note)
}

func (r *reader) config(file record) Config {
	return Config{
		Path:    r.path(file.text("path")),
		Type:    r.secrets.Name(file.text("type", "config_type")),
		Problem: r.secrets.Error(file.text("problem")),
	}
}

func (r *reader) server(entry record) Server {
	args := r.secrets.Args(append(asTexts(entry["command"]), asTexts(entry["args"])...))
	server := Server{
		Name:        r.secrets.Name(entry.text("name")),
		Source:      r.path(entry.text("source", "file", "path")),
		Project:     r.path(entry.text("project", "context_path")),
		Transport:   r.secrets.Name(strings.ToLower(entry.text("transport", "type"))),
		Args:        args,
		URL:         r.secrets.Line(entry.text("url", "address", "httpUrl")),
		EnvNames:    mapSlice(sortedNames(entry["env"], entry["environment"], entry["env_names"], entry["env_vars"]), r.secrets.Name),
		HeaderNames: mapSlice(sortedNames(entry["headers"], entry["http_headers"], entry["header_names"]), r.secrets.Name),
		Enabled:     entry["enabled"] != false && entry["disabled"] != true,
		SwitchedBy:  mapSlice(asRecords(entry["switched_by"], "setting"), r.serverSwitch),
	}
	if len(asTexts(entry["command"])) > 0 {
		server.Command = args[0]
		server.Args = args[1:]
	}
	return server
}

func (r *reader) serverSwitch(entry record) Switch {
	return Switch{
		Setting: r.secrets.Name(entry.text("setting")),
		Path:    r.path(entry.text("path")),
		Project: r.path(entry.text("project")),
	}
}

func (r *reader) tool(tool record) Tool {
	return Tool{
		Name:        r.secrets.Name(tool.text("name")),
		Description: r.secrets.Line(tool.text("description")),
		Path:        r.path(tool.text("path")),
		Kind:        r.secrets.Name(tool.text("kind")),
		Project:     r.path(tool.text("project", "context_path")),
	}
}

func (r *reader) session(entry record) Session {
	messages, _ := entry.get("messages", "message_count").(float64)
	path := entry.text("path", "session_file")
	return Session{
		ID:       r.secrets.Name(cmp.Or(entry.text("session_id", "id"), path)),
		Path:     r.path(path),
		Project:  r.path(entry.text("project", "context_path", "cwd")),
		Title:    r.secrets.Line(entry.text("title")),
		Modified: r.secrets.Name(formatTime(entry.get("modified", "last_modified"))),
		Messages: int(messages),
	}
}

// formatTime converts Unix seconds or milliseconds to RFC 3339. It returns any other value as text.
func formatTime(value any) string {
	seconds, isNumber := value.(float64)
	if !isNumber {
		return asText(value)
	}
	if seconds > 1e11 {
		seconds /= 1000
	}
	return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339)
}

func (r *reader) metadata(value any) map[string]any {
	// Lua's empty table may arrive as an empty list.
	list, isList := value.([]any)
	if value == nil || isList && len(list) == 0 {
		return map[string]any{}
	}
	masked := r.secrets.Tree(value)
	if table := asRecord(masked); table != nil {
		return table
	}
	return map[string]any{"value": masked}
}
