package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// toolCall is what an agent has told of something that it does or wants to do.
type toolCall struct {
	ID                  string `json:"toolCallId"`
	Title, Kind, Status string
	RawInput            json.RawMessage
	Locations           []location
	// Content has a path where it is a diff.
	Content []location
	// Meta marks a call of an MCP tool in codex-acp 2, which gives it the kind of a command.
	Meta struct {
		MCP bool `json:"is_mcp_tool_call"`
	} `json:"_meta"`

	// isCruxTool says that it began as a call of one of crux's tools.
	isCruxTool bool
	// rejected says that crux did not let it run, whatever the agent calls that.
	rejected bool
}

type location struct {
	Path    string
	Content struct{ Text string }
}

func (c toolCall) merge(update toolCall) toolCall {
	update.Title = cmp.Or(update.Title, c.Title)
	update.Kind = cmp.Or(update.Kind, c.Kind)
	update.Status = cmp.Or(update.Status, c.Status)
	update.rejected = update.rejected || c.rejected
	if update.rejected {
		update.Status = "failed"
	}
	update.Meta.MCP = update.Meta.MCP || c.Meta.MCP
	if update.Meta.MCP {
		update.Kind = "other"
	}
	// A model chooses the title of a command or an edit, so their kinds never count.
	update.isCruxTool = (c.isCruxTool || c.ID == "" && update.namesCruxTool()) && (update.Kind == "other" || update.Kind == "")
	if update.RawInput == nil || string(update.RawInput) == "null" {
		update.RawInput = c.RawInput
	}
	if update.Locations == nil {
		update.Locations = c.Locations
	}
	if update.Content == nil {
		update.Content = c.Content
	}
	return update
}

func (c toolCall) label() string { return cmp.Or(c.Title, c.Kind, "a tool") }

// command returns the line that a shell would run, or "".
func (c toolCall) command() string {
	if c.Kind != "execute" {
		return ""
	}
	if c.RawInput == nil && strings.HasPrefix(c.ID, "run_shell_command") {
		return c.Title // Gemini CLI's is the whole command; another agent's may be any part of it
	}
	var line struct{ Command string }
	if json.Unmarshal(c.RawInput, &line) == nil && line.Command != "" {
		return line.Command
	}
	var words struct{ Command []string }
	if json.Unmarshal(c.RawInput, &words) == nil && len(words.Command) == 3 {
		shells := []string{"sh", "bash", "zsh"}
		shell := strings.TrimPrefix(strings.TrimPrefix(words.Command[0], "/usr"), "/bin/")
		if slices.Contains(shells, shell) && slices.Contains([]string{"-c", "-lc"}, words.Command[1]) {
			return words.Command[2]
		}
	}
	return ""
}

// dir returns the folder in which a command would run, or "" if the call names none.
func (c toolCall) dir() string {
	var input struct{ Cwd, Workdir string }
	_ = json.Unmarshal(c.RawInput, &input) // most inputs name none
	return cmp.Or(input.Cwd, input.Workdir)
}

// paths returns every file that the call names.
func (c toolCall) paths() []string {
	var paths []string
	for _, place := range slices.Concat(c.Locations, c.Content) {
		paths = append(paths, place.Path)
	}
	// A patch can also move a file: in Codex's words, and in OpenCode's.
	var patch struct {
		Changes map[string]struct {
			MovePath string `json:"move_path"`
		}
		Files []struct{ FilePath, MovePath string }
	}
	_ = json.Unmarshal(c.RawInput, &patch) // most inputs are no patch
	for path, change := range patch.Changes {
		paths = append(paths, path, change.MovePath)
	}
	for _, file := range patch.Files {
		paths = append(paths, file.FilePath, file.MovePath)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// summary is what a person decides on, so it leaves out nothing that would run.
func (c toolCall) summary() string {
	details := c.paths()
	if command := c.command(); command != "" {
		details = []string{command}
	} else if input := string(c.RawInput); (c.Kind != "edit" || len(details) == 0) && input != "{}" {
		details = append(details, input)
	}
	if c.RawInput == nil && c.Kind != "execute" { // Gemini CLI puts a tool's arguments here
		for _, part := range c.Content {
			details = append(details, part.Content.Text)
		}
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return strings.Contains(c.label(), detail) })
	if len(details) == 0 {
		return c.label()
	}
	return c.label() + ": " + strings.Join(details, ", ")
}

// cruxTools lists those of internal/ui/mcp. A prefix would not do: another server's name may start with crux.
var cruxTools = []string{
	"team", "send", "wait", "thread", "record_decision", "search_decisions",
	"add_tasks", "tasks", "task_diff", "task_log", "retry_task", "cancel_task", "report_task",
}

// namesCruxTool goes by the names that agents give the tools of an MCP server.
func (c toolCall) namesCruxTool() bool {
	return slices.ContainsFunc(cruxTools, func(tool string) bool {
		if strings.HasPrefix(c.ID, "mcp_") { // Gemini CLI, which may take a title from the arguments
			return strings.HasPrefix(c.ID, "mcp_crux_"+tool+"__")
		}
		return slices.Contains([]string{"mcp__crux__" + tool, "crux_" + tool, "Tool: crux/" + tool, "crux: " + tool}, c.Title)
	})
}
