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
	Locations           []struct{ Path string }
	// Content has a path where it is a diff.
	Content []struct{ Path string }
}

func (c toolCall) with(news toolCall) toolCall {
	news.Title, news.Kind, news.Status = cmp.Or(news.Title, c.Title), cmp.Or(news.Kind, c.Kind), cmp.Or(news.Status, c.Status)
	if news.RawInput == nil {
		news.RawInput = c.RawInput
	}
	if news.Locations == nil {
		news.Locations = c.Locations
	}
	if news.Content == nil {
		news.Content = c.Content
	}
	return news
}

func (c toolCall) label() string { return cmp.Or(c.Title, c.Kind, "a tool") }

// command returns the line that a shell would run, or "".
func (c toolCall) command() string {
	if c.Kind != "execute" {
		return ""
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

// paths returns every file that the call names.
func (c toolCall) paths() []string {
	var paths []string
	for _, place := range slices.Concat(c.Locations, c.Content) {
		if place.Path != "" && !slices.Contains(paths, place.Path) {
			paths = append(paths, place.Path)
		}
	}
	return paths
}

// summary is what a person decides on, so it leaves out nothing that would run.
func (c toolCall) summary() string {
	details := c.paths()
	if command := c.command(); command != "" {
		details = []string{command}
	} else if input := string(c.RawInput); (c.Kind != "edit" || len(details) == 0) && input != "{}" && input != "null" {
		details = append(details, input)
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return strings.Contains(c.label(), detail) })
	if len(details) == 0 {
		return c.label()
	}
	return c.label() + ": " + strings.Join(details, ", ")
}

// isCruxTool goes by the names that agents give the tools of an MCP server. A
// model chooses the title of a command or an edit, so their kinds never count.
func (c toolCall) isCruxTool() bool {
	if c.Kind != "other" && c.Kind != "" {
		return false
	}
	return slices.ContainsFunc([]string{"team", "send", "wait", "thread", "record_decision", "search_decisions"}, func(tool string) bool {
		return slices.Contains([]string{"mcp__crux__" + tool, "crux_" + tool, tool + " (crux MCP Server)"}, c.Title)
	})
}
