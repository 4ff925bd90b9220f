package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"crux/e2e/realagent"
)

var claudeKind = agentKind{
	name:  "claude",
	setUp: realagent.Claude,
	// The mode that asks most, unless the scene names one.
	args: func(args []string) []string {
		if slices.Contains(args, "--permission-mode") {
			return args
		}
		return append(args, "--permission-mode", "manual")
	},
	scenes: claudeScenes,
}

// Claude Code writes its own state to a file, which these conditions read.
var (
	claudeIdle    = claudeReports("idle")
	claudeWorking = claudeReports("busy")
	claudeWaiting = claudeReports("waiting")
)

func claudeReports(status string) condition {
	return func(p *pane, _ snapshot) error {
		data, err := os.ReadFile(filepath.Join(p.agent.Env["HOME"], ".claude", "sessions", strconv.Itoa(p.pid)+".json"))
		if err != nil {
			return err
		}
		reported := gjson.GetBytes(data, "status").Str
		if reported != status {
			return fmt.Errorf("the agent says that it is %q, not %q", reported, status)
		}
		return nil
	}
}

// openClaude starts the agent and waits for its prompt.
func (p *pane) openClaude(args ...string) {
	p.start(args...)
	p.wait(claudeIdle, shows("❯"))
}

// clearClaude empties the input. A second C-c soon after the first would exit.
func (p *pane) clearClaude() {
	p.press("C-c")
	p.wait(cursorAt(2), hides("Ctrl-C again"), hides("Ctrl+C again"))
}
