//go:build e2e && agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manualPage is the text of a page of the manual.
type manualPage string

func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return manualPage(text)
}

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// blocks returns the page's code blocks in one language.
func (p manualPage) blocks(language string) []string {
	var blocks []string
	for _, match := range fencedBlock.FindAllStringSubmatch(string(p), -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// shownCommand is a command in a console block, with the output that the page shows for it.
type shownCommand struct{ line, output string }

// commands returns the commands of all the page's console blocks, in order.
func (p manualPage) commands() []shownCommand {
	var commands []shownCommand
	for _, block := range p.blocks("console") {
		for _, part := range strings.Split("\n"+block, "\n$ ")[1:] {
			line, output, _ := strings.Cut(part, "\n")
			commands = append(commands, shownCommand{line, output})
		}
	}
	return commands
}

// newTutorialProject returns the repository that the tutorial has its reader create,
// and a shell command for `crux init` that finds only the given agents.
func newTutorialProject(t *testing.T, installed ...agentKind) (realTeam, string) {
	tm, initCommand := newFirstTeam(t, installed...)
	agents := strings.TrimPrefix(initCommand[0], "PATH=")
	tm.env["PATH"] = filepath.Dir(cruxBinary) + ":" + agents + ":" + os.Getenv("PATH")
	tm.write(filepath.Join(tm.home, ".gitconfig"), "[user]\nname = Pat\nemail = pat@example.com\n")
	create := readManualPage(t, "../docs/tutorial.md").blocks("sh")[0]
	tm.mustSucceed(tm.start("", "sh", "-ec", "cd ..\n"+create)(), create)
	return tm, strings.Join(initCommand, " ")
}

// runShown runs a command from a page, and checks its exit status and that it prints what the page shows.
func (tm realTeam) runShown(command shownCommand, wantStatus int) {
	tm.Helper()
	result := tm.start("", "sh", "-c", "exec 2>&1\n"+command.line)()
	printed := strings.ReplaceAll(result.out, filepath.Dir(tm.root), "/home/you")
	if result.status != wantStatus || !linesMatch(stableLines(command.output), stableLines(printed)) {
		tm.Fatalf("$ %s\nexited with %d (want %d), and printed:\n%s\n\nThe page shows:\n%s",
			command.line, result.status, wantStatus, printed, command.output)
	}
}

// varyingText matches what differs between runs: times, durations, the ids of commits and
// approvals, token counts, and which replica took a task.
var varyingText = regexp.MustCompile(`\b(\d{4}-\d\d-\d\d [\d:]+|[\d.]+m?s|[0-9a-f]{6,40}|\d+ tokens|dev-\d)\b`)

// progressLine matches what `crux run` says of an unfinished task. The order of these
// lines varies, and a short step may get none.
var progressLine = regexp.MustCompile(`^\S+ (waiting|working|checking|review|passed)( \(\S+\))?(: [a-z ]+)?$`)

// stableLines reduces output to what is the same in every run.
func stableLines(output string) []string {
	var lines []string
	for line := range strings.Lines(output) {
		line = strings.Join(strings.Fields(line), " ")
		if line != "" && !progressLine.MatchString(line) {
			lines = append(lines, varyingText.ReplaceAllString(line, "*"))
		}
	}
	return lines
}

// linesMatch reports whether the shown lines are the printed ones. A shown "…" stands for any number of lines.
func linesMatch(shown, printed []string) bool {
	gap := slices.Index(shown, "…")
	if gap < 0 {
		return slices.Equal(shown, printed)
	}
	if len(printed) < gap || !slices.Equal(shown[:gap], printed[:gap]) {
		return false
	}
	for next := gap; next <= len(printed); next++ {
		if linesMatch(shown[gap+1:], printed[next:]) {
			return true
		}
	}
	return false
}

// reportDone is the line of a mock model's script that reports a task as done.
func reportDone(commitMessage string) string {
	return fmt.Sprintf(`CRUX:report_task {"status": "done", "commit_message": %q}`, commitMessage)
}
