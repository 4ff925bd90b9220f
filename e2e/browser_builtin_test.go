//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"crux/e2e/chatpage"
	"crux/internal/connector"
	"crux/internal/connector/browser"
	"crux/internal/connector/recon"
)

// installDesktop puts a script where Claude Desktop would be, and returns the folder of its data.
func (tm *team) installDesktop(script string) string {
	program, data := ".local/bin/claude-desktop", ".config/Claude"
	if runtime.GOOS == "darwin" {
		program, data = "Applications/Claude.app/Contents/MacOS/Claude", "Library/Application Support/Claude"
	}
	tm.stubProgram("chromium", "exit 1") // also takes the machine's own agents off PATH
	tm.write(filepath.Join(tm.home, program), "#!/bin/sh\n"+script)
	return filepath.Join(tm.home, data)
}

func (tm *team) available(name string) bool {
	return slices.ContainsFunc(decode[[]connector.ScanResult](tm, "scan"), func(s connector.ScanResult) bool {
		return s.ShortName == name && s.Available
	})
}

func TestDesktopConnectorsAreFoundWithoutBeingRun(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents:")
	data := tm.installDesktop(fmt.Sprintf("echo '\"ran\"' >>%q/desktop.log; echo refusing to start >&2; exit 1", tm.logs))
	equal(t, tm.available("m365copilot"), false)
	shortcut := filepath.Join(tm.home, ".local/share/applications/msedge-abc-Default.desktop")
	tm.write(shortcut, "[Desktop Entry]\nName=Microsoft 365 Copilot\n")
	equal(t, tm.available("m365copilot"), true)
	contains(t, tm.crux("recon", "m365copilot", "--json"), shortcut)

	equal(t, tm.available("claudedesktop"), true)
	equal(t, strings.Contains(tm.crux("recon", "claudedesktop", "--json"), `"authenticated":true`), false)
	for path, content := range map[string]string{
		"claude_desktop_config.json": `{"mcpServers": {"files": ` + fixtureServer + `}}`,
		"config.json":                `{"oauth:tokenCache": "$SECRET"}`,
		"claude-code-sessions/account/org/local_a1.json":                   fmt.Sprintf(`{"cwd": %q}`, tm.root),
		"local-agent-mode-sessions/skills-plugin/a/b/skills/tidy/SKILL.md": fixtureSkill,
	} {
		tm.write(filepath.Join(data, path), strings.ReplaceAll(content, "$SECRET", fixtureSecret))
	}
	report := tm.crux("recon", "claudedesktop", "--json")
	for _, part := range []string{`"authenticated":true`, `"files"`, `"local_a1"`, `"tidy"`} {
		contains(t, report, part)
	}
	equal(t, len(unmarshal[recon.Result](tm, report).Config), 2)
	equal(t, strings.Contains(report, fixtureSecret), false)
	tm.expectPrompts("desktop")

	tm.mustFail(1, "use its web app instead", "ask", "claudedesktop", "hello")
}

func TestClaudeDesktopAgainstAStandIn(t *testing.T) {
	t.Parallel()
	site, tm := chatpage.Start(t), newTeam(t, "agents: {app: {plugin: claudedesktop}}")
	tm.installDesktop(fmt.Sprintf(`exec %q "$@" --headless %q %q`, browser.Find(), offline, site.URL+"/claude.ai/new?skin=claude"))
	tm.crux("up")
	equal(t, tm.ask("app", "say hello there"), "hello there")
	equal(t, tm.ask("app", "two\nlines", "--raw"), "You wrote two\nlines")
	equal(t, len(tm.browsers()) > 0, true)
	tm.crux("down")
	equal(t, len(tm.browsers()), 0)
}
