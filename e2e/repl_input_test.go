//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// startREPL starts an agent a with one of the manual's regex plugins, or with sh as `crux init` sets it up.
func startREPL(t *testing.T, plugin string) *team {
	t.Helper()
	manual, err := os.ReadFile("../docs/plugins.md")
	must(t, err)
	_, plugins, _ := strings.Cut(string(manual), "```yaml\ngeneric_plugins:\n")
	plugins, _, _ = strings.Cut(plugins, "```")
	env := "{}"
	if plugin == "sh" {
		env = `{PS1: "sh> ", PS2: "more> "}`
	}
	return startTeam(t, fmt.Sprintf("agents: {a: {plugin: %s, env: %s}}\ngeneric_plugins:\n%s  sh: {binary: sh, args: [-i], ready_pattern: '^(sh|more)> $'}\n", plugin, env, plugins))
}

// awaitText waits for a text to show in a's pane.
func (tm *team) awaitText(text string) {
	tm.Helper()
	pane := tm.agent("a").Pane
	tm.eventually(text+" to show", func() bool { return strings.Contains(tm.tmux("capture-pane", "-p", "-t", pane), text) })
}

// held sends a message, and returns its id once it waits for a person for the given reason.
func (tm *team) held(text, why string) string {
	tm.Helper()
	id := tm.crux("send", "a", text)
	tm.stillHeld(id, why)
	return id
}

func (tm *team) stillHeld(id, why string) {
	tm.Helper()
	tm.awaitAgent("a", "to wait for "+why, func(a api.Agent) bool {
		return strings.Contains(a.Detail, why) || tm.message(id).Status == types.StatusDone
	})
	tm.mustFail(4, why, "wait", id, "--no-input")
}

func (tm *team) awaitDraft() {
	tm.Helper()
	tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
}

func TestADraftThatEndsLikeThePromptHoldsMessages(t *testing.T) {
	tm := startREPL(t, "bash")
	pane := tm.agent("a").Pane
	for _, c := range []struct {
		name, before, draft string
		meanwhile           func()
	}{
		{"plain", "", "touch x # ", func() {}},
		{"wrapped", "", "touch " + strings.Repeat("x", 220) + " # ", func() {}},
		{"Ctrl-L", "", "touch x # ", func() { tm.sendKeys("a", "C-l") }},
		{"a resize", "", "touch x # ", func() { tm.tmux("resize-window", "-t", pane, "-x", "70") }},
		{"a crash", "", "touch x # ", func() { tm.killSupervisor(); tm.crux("up") }},
		{"a changing prompt", `PS1='\t \W \$ '; mkdir 'a b'; cd 'a b'`, "touch x # ", func() {}},
	} {
		t.Log(c.name)
		if c.before != "" {
			tm.ask("a", c.before)
		}
		tm.sendKeys("a", c.draft)
		tm.awaitDraft()
		id := tm.held("echo mine", "draft")
		c.meanwhile()
		tm.stillHeld(id, "draft")
		tm.sendKeys("a", "C-u")
		equal(t, tm.crux("wait", id), "mine")
	}
	// Nobody sees the empty prompt that this draft follows.
	tm.killSupervisor()
	tm.tmux("send-keys", "-t", pane, "cd ..", "Enter", "touch x # ")
	tm.crux("up")
	id := tm.held("ls", "draft")
	tm.sendKeys("a", "Enter")
	contains(t, tm.crux("wait", id), "x")
	for _, message := range tm.messages() {
		if strings.Contains(message.Text, "touch") && message.Text != "touch x #" {
			t.Errorf("a draft is on record as the turn %q", message.Text)
		}
	}
}

func TestBackgroundOutputHidesNoDraftAndStopsNothing(t *testing.T) {
	t.Parallel()
	for _, plugin := range []string{"bash", "sh"} {
		t.Run(plugin, func(t *testing.T) {
			tm := startREPL(t, plugin)
			gate := filepath.Join(tm.root, "gate")
			printLater := func(text string) {
				tm.ask("a", "( (until rm gate 2>/dev/null; do sleep 0.05; done; echo "+text+" noise) & )")
			}
			printLater("first")
			tm.write(gate, "")
			tm.awaitText(" first noise\n")
			equal(t, tm.ask("a", "echo one"), "one")

			printLater("second")
			tm.sendKeys("a", "touch x # ")
			tm.awaitDraft()
			tm.write(gate, "")
			tm.awaitText("# second noise")
			id := tm.held("ls; echo two", "draft")
			tm.sendKeys("a", "C-u")
			equal(t, tm.crux("wait", id), "two")
			equal(t, len(tm.messages()), 4)
		})
	}
}

func TestOpenStatements(t *testing.T) {
	t.Parallel()
	for plugin, c := range map[string]struct {
		setUp, probe, want string
		// A person types opening, and then closing or clearing. Each of open is a message.
		opening, closing string
		clearing         []string
		open             []string
	}{
		"python": {"x = 1", "x", "1", "y = [1,", "2]", []string{"C-c"}, []string{"x = [2,", "x = '''a\nb"}},
		"node":   {"x = 1", "x", "1", "y = {", "}", []string{"C-c"}, []string{"x = [2,", "x = `a\nb"}},
		"bash":   {"x=1", "echo $x", "1", "y='a", "b'", []string{"C-c"}, []string{"x='2", "if true; then\nx=2"}},
		"sh":     {"x=1", "echo $x", "1", "if true; then", "y=1; fi", []string{"C-c"}, []string{"x='2", "if true; then\nx=2"}},
		"sqlite": {
			"create table t (n); insert into t values (1);", "select count(*) from t;", "1", "delete from t", `where 0\;`, []string{`!\;`, "Enter"},
			[]string{"delete from t", "insert into t\nvalues ('a", "delete from t /* all", "create trigger g after insert on t begin select 1;"},
		},
	} {
		t.Run(plugin, func(t *testing.T) {
			tm := startREPL(t, plugin)
			tm.ask("a", c.setUp)
			for i, ending := range [][]string{{c.closing, "Enter"}, c.clearing} {
				tm.sendKeys("a", c.opening, "Enter")
				tm.awaitText(c.opening + "\n")
				tm.awaitDraft()
				id := tm.held(c.probe, "unfinished statement")
				if i == 0 {
					tm.killSupervisor()
					tm.crux("up")
					tm.stillHeld(id, "unfinished statement")
				}
				tm.sendKeys("a", ending...)
				equal(t, tm.crux("wait", id), c.want)
			}
			for _, text := range c.open {
				open, next := tm.crux("send", "a", text), tm.crux("send", "a", c.probe)
				tm.mustFail(1, "left a statement open", "wait", open)
				equal(t, tm.crux("wait", next), c.want)
			}
			if plugin == "python" {
				equal(t, tm.ask("a", "for i in 1, 2:\n  print(i)"), "1\n2")
				equal(t, tm.ask("a", "print('no newline', end='')"), "no newline")
			}
		})
	}
}

func TestKeysTypedAheadOfAShellAreNotSentWithTheNextMessage(t *testing.T) {
	tm := startREPL(t, "sh")
	first := tm.startTurn("a", "until test -e gate; do sleep 0.05; done; echo")
	tm.sendKeys("a", "echo theirs")
	tm.awaitText("echo theirs")
	tm.write(filepath.Join(tm.root, "gate"), "")
	tm.crux("wait", first)
	id := tm.held("echo mine", "draft")
	tm.sendKeys("a", "Enter")
	equal(t, tm.crux("wait", id), "mine")
	tm.awaitText("\ntheirs")
}

func TestKeysThatMeetAPasteAreNeitherSentNorLost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, plugin, text, want string }{
		{"one line", "bash", "echo one", "one"},
		{"many lines", "bash", strings.Repeat("true\n", 31) + "echo many", "many"},
		{"more lines than rows", "bash", strings.Repeat("true\n", 80) + "echo more", "more"},
		{"line by line", "python", "sum([1,\n2,\n3])", "6"},
		{"beside a suggestion", "node", "[1,\n2,\n3].length", "3"},
		{"no line editor", "sh", "echo one", "one"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tm := startREPL(t, c.plugin)
			// tmux types the keys in the very step of a paste: of the second line, if they go one by one.
			line := 0
			if c.plugin == "python" || c.plugin == "node" {
				line = 1
			}
			tm.tmux("set-hook", "-g", "after-set-option[1]", fmt.Sprintf(
				`if -F '#{m:m1/1/%d/pasted,#{@crux_stamp}}' 'set-hook -gu after-set-option[1] ; send-keys -t %s "my keys"'`, line, tm.agent("a").Pane))
			id := tm.crux("send", "a", c.text)
			if line > 0 {
				equal(t, tm.crux("wait", id), c.want)
			} else {
				tm.stillHeld(id, "draft")
			}
			tm.eventually("the keys alone in the input", func() bool {
				screen := strings.TrimSpace(tm.crux("peek", "a"))
				_, input, _ := strings.Cut(screen[strings.LastIndexByte(screen, '\n')+1:], " ")
				return input == "my keys"
			})
			tm.sendKeys("a", "C-u")
			equal(t, tm.crux("wait", id), c.want)
		})
	}
}

func TestOnlyTheKeyInterrupts(t *testing.T) {
	tm := startREPL(t, "bash")
	tm.write(filepath.Join(tm.root, "log"), "^C\n^CTraceback\n$ sleep 9^C\n")
	equal(t, tm.ask("a", "cat log"), "^C\n^CTraceback\n$ sleep 9^C")
	id := tm.startTurn("a", "cat log; echo '^C' started; sleep 600")
	tm.awaitText("^C started")
	tm.killSupervisor()
	tm.tmux("send-keys", "-t", "a", "C-c")
	tm.crux("up")
	tm.awaitDetail("a", "held after an interrupt")
	equal(t, tm.message(id).Status, types.StatusDelivered)
}

func TestAPromptBetweenTwoStepsEndsNoTurn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ binary, script string }{
		"a script that sleeps": {"sh", `while printf '> '; read -r line; do printf 'one %s\n> ' "$line"; sleep 0.7; printf '\ntwo %s\n' "$line"; done`},
		"an event loop": {"node", `const input = require('readline').createInterface({input: process.stdin, output: process.stdout});
			input.on('line', line => {
				console.log('one', line); input.prompt();
				setTimeout(() => { console.log('\ntwo', line); input.prompt(); }, 700);
			}).prompt();`},
	} {
		t.Run(name, func(t *testing.T) {
			if c.binary == "node" && !seesSystemCalls() || c.binary == "sh" && !seesWaits() {
				c.script = strings.NewReplacer("0.7", "0.3", "700", "300").Replace(c.script)
			}
			tm := startTeam(t, fmt.Sprintf("agents: {a: {plugin: tool}}\ngeneric_plugins: {tool: {binary: %s, args: [%s, %q], ready_pattern: '^> $'}}",
				c.binary, map[string]string{"sh": "-c", "node": "-e"}[c.binary], c.script))
			first, second := tm.crux("send", "a", "A"), tm.crux("send", "a", "B")
			equal(t, tm.crux("wait", first), "one A\n>\ntwo A")
			equal(t, tm.crux("wait", second), "one B\n>\ntwo B")
		})
	}
}

func seesWaits() bool {
	_, err := os.Stat("/proc/self/wchan")
	return err == nil
}

func seesSystemCalls() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return seesWaits() && (len(scope) == 0 || scope[0] == '0')
}

func TestLateOutputIsNotTheNextReply(t *testing.T) {
	t.Parallel()
	t.Run("a timer in node", func(t *testing.T) {
		tm := startREPL(t, "node")
		first, second := tm.crux("send", "a", "void setTimeout(() => console.log('late'), 300)"), tm.crux("send", "a", "6 * 7")
		contains(t, tm.crux("wait", first), "late")
		equal(t, tm.crux("wait", second), "42")
	})
	t.Run("a settle that is too short", func(t *testing.T) {
		script := `while printf '> '; read -r line; do echo "one $line"; if [ "$line" = A ]; then printf '> '; until test -e gate; do sleep 0.05; done; sleep 1; echo late; fi; done`
		tm := startTeam(t, fmt.Sprintf("agents: {a: {plugin: tool}}\ngeneric_plugins: {tool: {binary: sh, args: [-c, %q], ready_pattern: '^> $', settle: 25ms}}", script))
		equal(t, tm.ask("a", "A"), "one A")
		second := tm.startTurn("a", "B")
		tm.write(filepath.Join(tm.root, "gate"), "")
		equal(t, tm.crux("wait", second), "one B")
	})
}

func TestAQuestionThatWrapsIsShownWhole(t *testing.T) {
	script := `while printf '> '; read -r n; do printf '%s [y/n] ' "$(cat "$n")"; read -r answer; echo "got $answer"; done`
	tm := startTeam(t, fmt.Sprintf(`agents: {a: {plugin: tool}}
generic_plugins: {tool: {binary: sh, args: [-c, %q], ready_pattern: '^> $', blocked_pattern: '^Run .*\[y/n\] $', approve_keys: [y, Enter], deny_keys: [n, Enter]}}`, script))
	tm.tmux("resize-window", "-t", tm.agent("a").Pane, "-x", "20", "-y", "8")
	for _, question := range []string{
		"Run rm -rf /a/b/c?",                 // the mark is split
		"Run rm -rf /a/b/c/d/e/f/g/h/i/j/k?", // its last space fills the row
		"Run rm -rf /a/b/c    /d and 一二三四五六七八九十一二三四五六七八九十?",
		"Run " + strings.Repeat("a long command ", 30) + "that has scrolled off?",
	} {
		tm.write(filepath.Join(tm.root, "q"), question)
		id := tm.crux("send", "a", "q")
		request := tm.awaitApproval("a")
		equal(t, request.Summary, question+" [y/n]")
		tm.crux("approve", request.ID)
		contains(t, tm.crux("wait", id), "got y")
	}
}
