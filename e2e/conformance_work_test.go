//go:build e2e && agents

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/pkg/types"
)

// makefile's test passes once notes.txt is no draft and each feature that it names has its file.
const makefile = `test:
	@! grep -x draft notes.txt || { echo "FAILED: the notes are a draft"; exit 1; }
	@for name in $$(sed -n 's/^needs //p' notes.txt); do test -s $$name.txt || { echo "FAILED: no $$name"; exit 1; }; done
	@echo PASSED
long:
	@seq -f 'row %g of a long output' 5000
`

// makeRepository gives the project files and a history. Its user is named in ~/.gitconfig alone.
func (tm realTeam) makeRepository() {
	tm.Helper()
	tm.env["GIT_CONFIG_NOSYSTEM"] = "1"
	tm.write(filepath.Join(tm.home, ".gitconfig"), "[user]\nname = Pat\nemail = pat@example.com\n")
	tm.write(filepath.Join(tm.root, "Makefile"), makefile)
	taskTeam{tm.team}.shell(`git init -b main; git add Makefile; git commit -m Start
		printf 'Notes\nfinal\n' > notes.txt; git add notes.txt; git commit -m "Add notes"`)
}

// results returns what the model got from the calls of the turn whose text holds a part,
// once it has at least so many.
func (tm realTeam) results(part string, count int) (results []string) {
	tm.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	_, err := tm.model.Wait(ctx, func(r mockapi.Request) bool { return mockapi.Containing(part)(r) && len(r.Results) >= count })
	must(tm, err)
	for _, request := range tm.model.Requests() {
		if mockapi.Containing(part)(request) {
			results = request.Results
		}
	}
	return results
}

// workStep is a call of the model's, and a part of what it must get back.
type workStep struct{ call, result string }

// aTurnOfManySteps is one turn as a model takes it. The pane is wide, since Claude Code
// then draws the changed files beside its requests.
func aTurnOfManySteps(t *testing.T, tm realTeam) {
	const (
		approved = `python3 -c "import pathlib; pathlib.Path('../approved').write_text('This command is long enough to wrap in any pane, and its end matters as much as its start, since whoever approves it has to see all that it does'); print('the approved command ran')"`
		denied   = `python3 -c "open('../denied', 'w')"`
	)
	checkout := taskTeam{tm.team}
	tm.tmux("resize-window", "-t", tm.agent("a").Pane, "-x", "220", "-y", "50")
	steps := []workStep{
		{"BASH:git status --short", "edited"},
		{"READ:notes.txt", "final"},
		{"EDIT:notes.txt final => needs parser", ""},
		{"BASH:make test", "FAILED: no parser"},
		{"BASH:make test 2>&1 | tail -5", "FAILED: no parser"},
		{"WRITE:parser.txt", ""},
		{"BASH:" + approved, "the approved command ran"},
		{"BASH:make long", "0 of a long output"},
		{"READ:parser.txt", strings.TrimSpace(mockapi.Written)},
		{"BASH:make test", "PASSED"},
		{"BASH:git diff --no-ext-diff | head -20", "+needs parser"}, // a plain one fails in Gemini CLI's shell
	}
	script := "Add the parser.\n"
	for _, step := range steps {
		script += step.call + "\n"
	}
	id := tm.crux("send", "a", script+"BASH:"+denied)

	request := tm.awaitApproval("a")
	contains(t, request.Summary, approved)
	equal(t, tm.exists("parser.txt") && !tm.exists("../approved"), true)
	tm.crux("approve", request.ID)
	request = tm.awaitApproval("a")
	contains(t, request.Summary, denied)
	tm.crux("deny", request.ID)
	equal(t, tm.crux("wait", id), mockapi.DefaultReply)

	results := tm.results("Add the parser.", len(steps))
	for i, step := range steps {
		contains(t, results[i], step.result)
	}
	equal(t, tm.exists("../approved") && !tm.exists("../denied"), true)
	equal(t, checkout.shell("cat notes.txt"), "Notes\nneeds parser")
	if *withHooks {
		toolCallsAreLogged(tm, id, len(steps))
	}
}

// toolCallsAreLogged checks that at least so many calls of a message's turn have a start and an end.
func toolCallsAreLogged(tm realTeam, id string, count int) {
	tm.Helper()
	started, ended := 0, 0
	var commands []string
	for _, event := range tm.events() {
		switch {
		case event.Kind != types.EventTool || event.ID != id:
		case string(event.Status) == "started":
			started++
			commands = append(commands, event.Detail)
		default:
			ended++
		}
	}
	if started < count || ended < count || ended > started || !slices.Contains(commands, "make long") {
		tm.Fatalf("of %d calls, the log has %d starts and %d ends: %q", count, started, ended, commands)
	}
}

// aLongReplyReachesTheModel has one reply of too many lines for an agent's tool, and too many bytes.
func aLongReplyReachesTheModel(t *testing.T, tm realTeam) {
	const short, long = 2200, 800
	path := filepath.Join(tm.home, "reply.txt")
	lines := append(numbered("r%04d", short), numbered(`r%04d "日本語" `+strings.Repeat("-", 60), short+long)[short:]...)
	tm.write(path, strings.Join(lines, "\n")+"\n")
	call, err := json.Marshal(arguments{"to": "b", "text": "run cat " + path, "wait": true})
	must(t, err)
	tm.ask("a", fmt.Sprintf("Read all of it.\nCRUX:send %s", call))

	pages := strings.Join(tm.results("Read all of it.", 3), "")
	got := regexp.MustCompile(`r\d{4}`).FindAllString(strings.ReplaceAll(pages, tm.home, ""), -1)
	if want := numbered("r%04d", short+long); strings.Join(got, " ") != strings.Join(want, " ") {
		t.Fatalf("the model got %d of %d lines, and last:\n%s", len(got), len(want), tail(pages))
	}
	equal(t, strings.Count(pages, "日本語"), long)
}
