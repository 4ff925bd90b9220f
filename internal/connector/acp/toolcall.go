package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// toolCall is what an agent has reported about a tool call, whether it runs or awaits permission.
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

	// isCruxTool says that the call's first update named one of crux's tools.
	isCruxTool bool
	// rejected says that crux refused the call, whatever status the agent gives it.
	rejected bool
}

// location is an item of a call's Locations or Content.
type location struct {
	Path    string
	Content struct{ Text string }
}

// merge returns the call with an update applied. A field that the update lacks keeps its value.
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
	// A model chooses the title of a command or an edit, so those kinds never count as crux's tools.
	beganAsCruxTool := c.isCruxTool || c.ID == "" && update.namesCruxTool()
	update.isCruxTool = beganAsCruxTool && (update.Kind == "other" || update.Kind == "")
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
		return c.Title // Gemini CLI's title is the whole command; another agent's may be only a part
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
	// A patch can also move a file. Changes is Codex's form, and Files is OpenCode's.
	var patch struct {
		Changes map[string]struct {
			MovePath string `json:"move_path"`
		}
		Files []struct{ FilePath, MovePath string }
	}
	_ = json.Unmarshal(c.RawInput, &patch) // most inputs are not patches
	for path, change := range patch.Changes {
		paths = append(paths, path, change.MovePath)
	}
	for _, file := range patch.Files {
		paths = append(paths, file.FilePath, file.MovePath)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// summary describes the call to the person who approves it, so it leaves out nothing that would run.
func (c toolCall) summary() string {
	details := c.paths()
	pathsSuffice := c.Kind == "edit" && len(details) > 0
	if command := c.command(); command != "" {
		details = []string{command}
	} else if input := string(c.RawInput); !pathsSuffice && input != "{}" {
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

// cruxTools lists the tools of internal/ui/mcp. A prefix would not do, since another server's name may start with crux.
var cruxTools = []string{
	"team", "send", "wait", "thread", "record_decision", "search_decisions",
	"add_tasks", "tasks", "task_diff", "task_log", "retry_task", "edit_task", "close_task", "cancel_task", "report_task",
}

// namesCruxTool reports whether the call has one of the names that agents give to crux's MCP tools.
func (c toolCall) namesCruxTool() bool {
	return slices.ContainsFunc(cruxTools, func(tool string) bool {
		if strings.HasPrefix(c.ID, "mcp_") { // Gemini CLI, which may take a title from the arguments
			return strings.HasPrefix(c.ID, "mcp_crux_"+tool+"__")
		}
		return slices.Contains([]string{"mcp__crux__" + tool, "crux_" + tool, "Tool: crux/" + tool, "crux: " + tool}, c.Title)
	})
}
