package dash

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// testDash is a dashboard whose feeds end at once, so that the test decides what it knows.
type testDash struct {
	*model
	t *testing.T
}

func newTestDash(t *testing.T, agents ...api.Agent) testDash {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	b := testDash{newModel(ctx, api.NewClient(project.Project(t.TempDir())), api.Team{Agents: agents}, Panes{}), t}
	b.send = func(tea.Msg) {}
	b.update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return b
}

// update updates and draws, as Bubble Tea does, and reports whether a call was begun.
func (b testDash) update(msg tea.Msg) bool {
	_, command := b.Update(msg)
	b.View()
	return command != nil
}

func (b testDash) keys(keys string) (called bool) {
	for _, key := range keys {
		press := tea.KeyPressMsg{Code: key}
		if unicode.IsPrint(key) {
			press.Text = string(key)
		}
		called = b.update(press) || called
	}
	return called
}

func (b testDash) shows(part string) {
	b.t.Helper()
	if screen := ansi.Strip(b.View().Content); !strings.Contains(screen, part) {
		b.t.Fatalf("%q is not in\n%s", part, screen)
	}
}

func (b testDash) makesNoCall(keys, why string) {
	b.t.Helper()
	if b.keys(keys) {
		b.t.Fatalf("%q made a call", keys)
	}
	b.shows(why)
}

func (b testDash) makesCall(keys string) {
	b.t.Helper()
	if !b.keys(keys) {
		b.t.Fatalf("%q made no call:\n%s", keys, ansi.Strip(b.View().Content))
	}
}

func request(id, agent, summary string) api.Approval {
	return api.Approval{ID: id, Agent: agent, Summary: summary, Answers: []string{"approve", "deny"}}
}

func TestOrderAndSelection(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a", Role: "x"}, api.Agent{Name: "b", Role: "y"}, api.Agent{Name: "c", Role: "x"}, api.Agent{Name: "d", Role: "z"})
	b.update(func() { b.team.Agents[3].NeedsPerson = true })
	if got := fmt.Sprint(b.current.(*agentsView).list.ids); got != "[d a c b]" {
		t.Fatalf("the order is %s", got)
	}
	b.shows("▸ a")
	b.update(func() { b.team.Agents = b.team.Agents[1:] })
	b.makesNoCall("ipu", "No agent is selected")
	b.keys("fy\r")
	b.shows("▸ b")
}

func TestLongRequestIsReadBeforeItIsApproved(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a"})
	b.update(func() { b.approvals = []api.Approval{request("1", "a", strings.Repeat("step\n", 25)+"the end")} })
	b.makesNoCall("a", "read all of it")
	b.makesNoCall("a", "read to its end")
	b.makesNoCall(" ", "the end")
	b.makesCall("a")
}

func TestRequestFromANodeThatIsAwayTakesNoAnswer(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a"})
	asked := request("1", "a", "ls")
	asked.OfflineNode = "lab"
	b.update(func() { b.approvals = []api.Approval{asked} })
	b.makesNoCall("a", "once node lab is back")
}

func TestFailedSendKeepsItsTextAndKey(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a"})
	b.keys("shello")
	var keys []string
	for range 2 {
		_, send := b.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
		b.update(send())
		b.shows("hello")
		keys = append(keys, b.dialog.(*composer).lastAttempt.Key)
	}
	if keys[0] == "" || keys[0] != keys[1] {
		t.Fatalf("the keys are %q", keys)
	}
	b.makesNoCall("\x1bq", "not sent yet")
	b.makesNoCall("ns", "hello")
}

func TestSelectionFollowsItsTaskAcrossTheBoard(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a"})
	var tasks []task
	for n := range 30 {
		tasks = append(tasks, task{ID: fmt.Sprint("t", n), Status: types.TaskWaiting})
	}
	show := func() { b.tasksView.setTasks(api.TaskList{Tasks: tasks}) }
	b.update(show)
	b.makesNoCall("4n", "No agent has a worktree")
	b.makesNoCall("G", "▸ t29")
	b.makesNoCall("c", "Cancel t29")
	tasks[29].Status, tasks[29].NeedsPerson = types.TaskNeedsInput, true
	b.update(show)
	b.shows("1 needs you")
	b.makesNoCall("n", "▸ t29")
	b.makesNoCall("l", "▸ t0")
	tasks[5].Status, tasks[6].Status = types.TaskFailed, types.TaskCancelled
	b.update(show)
	b.shows("2 need you")
}

func TestWaitShowsItsTextAndKeyWhateverItsCause(t *testing.T) {
	for command, next := range map[string]string{
		"crux resume a":          "press u to resume",
		"crux restart a":         "press R to restart",
		"crux restart a --fresh": "run `crux restart a --fresh`",
		"crux reload":            "run `crux reload`",
	} {
		wait := &types.WaitsFor{Cause: "weather", Text: "it is raining", Command: command, Person: true}
		b := newTestDash(t, api.Agent{Name: "a", Detail: "for terminals", WaitsFor: wait, NeedsPerson: true})
		b.shows("! it is raining")
		b.shows(next)
		b.update(func() {
			b.tasksView.setTasks(api.TaskList{Tasks: []task{{ID: "t1", Status: types.TaskWorking, WaitsFor: wait}}})
		})
		b.makesNoCall("4", "it is raining")
		b.shows(next)
	}
}

func TestManyNodesLeaveRoomAndShowTroubleFirst(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a", Node: "n0", Pane: "%1"})
	b.update(func() {
		for n := range 10 {
			b.team.Nodes = append(b.team.Nodes, api.Node{Name: fmt.Sprint("n", n), State: api.NodeOnline, Version: "v1"})
		}
		b.team.Nodes[9].State = api.NodeOffline
	})
	b.shows("n9  ✗ offline  crux v1")
	b.shows("and 8 more nodes, 8 online")
	b.makesNoCall("o", "a runs on the node n0")
}

func TestDiffIsColouredAndBounded(t *testing.T) {
	diff := diffLines(api.Diff{ID: "t1", Diff: "--- a/x\n@@ -1 +1 @@\n--- x\n+" + strings.Repeat("y", 2*maxLineLength) + strings.Repeat("\n z", maxShownLines)})
	want := []styled{{dim, "--- a/x"}, {accent, "@@ -1 +1 @@"}, {red, "--- x"}, {green, "+" + strings.Repeat("y", maxLineLength-1) + "…"}, {"", " z"}}
	if !slices.Equal(diff[:5], want) || len(diff) != maxShownLines+1 || !strings.Contains(diff[maxShownLines].text, "crux task diff t1") {
		t.Fatalf("%d lines, from %q to %q", len(diff), diff[:5], diff[len(diff)-1])
	}
}

func TestLongPasteIsKeptWhole(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a"})
	text := strings.Repeat("a\tline, 語\n", 1<<20/12)
	b.update(tea.PasteMsg{Content: text})
	b.keys("end")
	b.shows("end")
	if got := b.dialog.(*composer).input.String(); got != text+"end" {
		t.Fatalf("got %d bytes of %d", len(got), len(text)+3)
	}
}

func TestEveryViewFitsAnySizeAndDrawsTextAsText(t *testing.T) {
	text := strings.Repeat("界 wide\x1b[2J\x1b]52;c;eA==\a\u009b31m\x9b\r\u202e\u2066\t\n", 5)
	styles := regexp.MustCompile(`\x1b\[[\d;]*m`)
	for _, keys := range []string{"", "z", "2", "2\r", "3", "?", "sx", "R", "/", "d", "4", "4\r", "4\rl", "4v", "4m", "4r", "4?"} {
		b := newTestDash(t, api.Agent{Name: text, Role: text, Plugin: text, Detail: text, Node: text})
		b.update(func() {
			b.team.Project, b.team.Problems, b.team.Pending = text, []string{text}, []string{text}
			b.team.Nodes = []api.Node{{Name: text, State: api.NodeState(text), Version: text, Detail: text}}
			b.approvals = []api.Approval{{ID: "1", Agent: text, Summary: text}}
			b.current.(*agentsView).pane.screen.Lines = [][]api.Span{{{Text: text, Foreground: types.Color(text), Background: "#102030"}}}
			found := []message{{ID: "m1", Thread: "m1", From: text, To: text, Text: text, Reply: text, Error: text}}
			b.threadsView.setMessages(found, nil)
			b.threadsView.conversation = conversation{thread: "m1", messages: found, list: list{ids: []string{"m1"}}}
			b.tasksView.setTasks(api.TaskList{Tasks: []task{
				{ID: text, Text: text, Agent: text, Detail: text, Summary: text, Branch: text, Base: text, Thread: "m1", NeedsPerson: true},
				{ID: "t2", Text: text, To: text, Status: types.TaskWaiting},
			}})
			b.tasksView.page = taskPage{id: text, conversation: b.threadsView.conversation, diff: diffLines(api.Diff{Diff: text})}
		})
		b.keys(keys)
		for _, size := range [][2]int{{0, 0}, {1, 1}, {3, 30}, {7, 4}, {120, 2}, {40, 9}, {80, 24}, {120, 30}} {
			b.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			lines := strings.Split(styles.ReplaceAllString(b.View().Content, ""), "\n")
			if len(lines) != max(size[1], 1) {
				t.Fatalf("after %q at %v there are %d lines", keys, size, len(lines))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > size[0] || strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
					t.Fatalf("after %q at %v a line is %q", keys, size, line)
				}
			}
		}
	}
}
