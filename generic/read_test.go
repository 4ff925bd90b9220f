package generic

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

var defaultPatterns = Patterns{
	ReadyPattern: `^> $`, BusyPattern: `\.\.\.$`, ErrorPattern: `Error: (.+)`, RateLimitPattern: `^rate limit`,
	UnreachablePattern: `^offline`, BlockedPattern: `\[y/n\]`,
}

func pluginWith(t *testing.T, patterns Patterns) *Plugin {
	t.Helper()
	p, err := New(Spec{Binary: "tool", Patterns: patterns})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// screenOf makes a screen 20 cells wide, with its cursor at ‸ if there is one.
// As tmux does, it trims the spaces that end a row; ␣ is one that stays.
func screenOf(picture string) types.Screen {
	var cursor *types.Cursor
	rows := strings.Split(picture, "\n")
	for y, row := range rows {
		before, after, found := strings.Cut(row, "‸")
		if found {
			cursor = &types.Cursor{X: cells.StringWidth(types.ParseScreen(before).Text()), Y: y}
		}
		rows[y] = strings.ReplaceAll(strings.TrimRight(before+after, " "), "␣", " ")
	}
	screen := types.ParseScreen(strings.Join(rows, "\n") + "\n\n\n")
	screen.Cursor, screen.Width = cursor, 20
	return screen
}

func TestRead(t *testing.T) {
	footer := Patterns{ReadyPattern: `^> $`, BusyPattern: `esc to stop`, ReadyLines: 3}
	for _, c := range []struct {
		name, picture string
		patterns      Patterns
		state         types.State
		input, detail string
	}{
		{name: "blank", picture: "‸", state: "unknown"},
		{name: "trimmed prompt", picture: "hello\n> ‸", state: "ready"},
		{name: "padded prompt", picture: "> ‸␣␣␣␣␣␣␣␣␣␣␣␣␣␣␣␣␣␣", state: "ready"},
		{name: "trimmed, cursor unknown", picture: ">", state: "ready"},
		{name: "padded, cursor unknown", picture: ">␣␣␣␣", state: "ready"},
		{name: "coloured prompt", picture: "\x1b[1;32m>\x1b[0m ‸", state: "ready"},
		{name: "wide prompt", picture: "你好> ‸", patterns: Patterns{ReadyPattern: `^你好> $`}, state: "ready"},
		{name: "pattern without the space", picture: "> ‸", patterns: Patterns{ReadyPattern: `^>$`}, state: "ready"},
		{name: "pattern without an end", picture: "> hi‸", patterns: Patterns{ReadyPattern: `^>`}, state: "ready", input: "hi"},
		{name: "half a prompt", picture: ">‸", state: "unknown", detail: "`^> $` does not match the last line: \">\""},
		{name: "another prompt", picture: "$ ‸", state: "unknown", detail: `"$ "`},
		{name: "output that imitates the prompt", picture: "> go\n> \n‸", state: "unknown"},
		{name: "prompt amid output", picture: "> \nmore‸", state: "unknown"},
		{name: "echo of a silent turn", picture: "> sleep 9\n‸", state: "unknown"},

		{name: "draft", picture: "> hello‸", state: "ready", input: "hello"},
		{name: "draft, cursor unknown", picture: "> hello", state: "ready", input: "hello"},
		{name: "draft at Home", picture: "> ‸hello", state: "ready", input: "hello"},
		{name: "draft of spaces", picture: ">    ‸", state: "ready", input: "   "},
		{name: "draft that looks busy, blocked and failed", picture: "> Error: [y/n]...‸", state: "ready", input: "Error: [y/n]..."},
		{name: "dim suggestion", picture: "> ‸\x1b[2mtry this", state: "ready"},
		{name: "wrapped draft", picture: "> aaaaaaaaaaaaaaaaaa\nbb‸", state: "ready", input: "aaaaaaaaaaaaaaaaaabb"},
		{name: "wrapped wide draft", picture: "> a一二三四五六七八\n九‸", state: "ready", input: "a一二三四五六七八九"},
		{name: "wrapped draft at Home", picture: "> ‸aaaaaaaaaaaaaaaaaa\nbb", state: "ready", input: "aaaaaaaaaaaaaaaaaabb"},
		{
			name: "wrapped draft, cursor amid it", picture: "> aaaaaaaaaaaaaaaaaa\nbbbbb‸bbbbbbbbbbbbbbb\ncc",
			state: "ready", input: "aaaaaaaaaaaaaaaaaabbbbbbbbbbbbbbbbbbbbcc",
		},
		{name: "prompt under a full echo", picture: "> aaaaaaaaaaaaaaaaaa\n> ‸", state: "ready"},
		{name: "output under a padded echo", picture: "> go␣␣␣␣␣␣␣␣␣␣␣␣␣␣␣␣\nhalf a li‸", state: "unknown"},

		{name: "busy", picture: "> go\nthinking...‸", state: "busy", detail: "thinking..."},
		{name: "busy, cursor below", picture: "> go\nthinking...\n‸", state: "busy"},
		{name: "reply that ends like a spinner", picture: "> go\nwell...\n> ‸", state: "ready"},
		{name: "echo that ends like a spinner", picture: "> go...\n> ‸", state: "ready"},
		{name: "busy above a live prompt", picture: "Working\n> ‸", patterns: Patterns{ReadyPattern: `^> $`, BusyPattern: `^Working`}, state: "busy"},
		{name: "question", picture: "> go\nDelete? [y/n] ‸", state: "blocked", detail: "Delete? [y/n]"},
		{name: "question above the cursor's line", picture: "Delete? [y/n]\nchoice: ‸", state: "blocked"},
		{name: "answered question", picture: "Delete? [y/n] y\n> ‸", state: "ready"},

		{name: "error", picture: "> go\nError: no file\n> ‸", state: "error", detail: "no file"},
		{name: "old error", picture: "> go\nError: no file\n> again\nfine\n> ‸", state: "ready"},
		{name: "echoed error", picture: "> Error: x\nfine\n> ‸", state: "ready"},
		{name: "network error", picture: "> go\noffline\n> ‸", state: "error", detail: "offline"},
		{name: "limit wins over error", picture: "> go\nError: 429\nrate limit hit\n> ‸", state: "rate_limited", detail: "rate limit hit"},
		{name: "old limit", picture: "rate limit hit\n> again\n> ‸", state: "ready"},
		{name: "echoed limit", picture: "> rate limit\n> ‸", state: "ready"},

		{name: "footer", picture: "> ‸\n-----\n\nmodel: x", patterns: footer, state: "ready"},
		{name: "draft over a footer", picture: "> hi‸\n-----\nmodel: x", patterns: footer, state: "ready", input: "hi"},
		{name: "long suggestion over a footer", picture: "> ‸\x1b[2mtry this or that one\x1b[m\n-----", patterns: footer, state: "ready"},
		{name: "busy footer", picture: "> ‸\n-----\nesc to stop", patterns: footer, state: "busy"},
		{name: "echo within ready_lines", picture: "> go\noutput\n‸", patterns: footer, state: "unknown"},
		{name: "footer past ready_lines", picture: "> ‸\n1\n2\n3", patterns: footer, state: "unknown"},
		{name: "footer without ready_lines", picture: "> ‸\nmodel: x", state: "unknown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.patterns == (Patterns{}) {
				c.patterns = defaultPatterns
			}
			obs := pluginWith(t, c.patterns).Read(screenOf(c.picture))
			idle := c.state == "ready" || c.state == "error" || c.state == "rate_limited"
			if obs.State != c.state || obs.Idle != idle || obs.Input != c.input || obs.Draft != (c.input != "") ||
				!strings.Contains(obs.Detail, c.detail) || obs.Rule == "" {
				t.Errorf("got %+v\nwant %s with the input %q and the detail %q", obs, c.state, c.input, c.detail)
			}
		})
	}
}

func TestRowIsWhereThePromptStarts(t *testing.T) {
	if obs := pluginWith(t, defaultPatterns).Read(screenOf("old\n\n> aaaaaaaaaaaaaaaaaa\nbb‸")); obs.Row != 2 {
		t.Errorf("row = %d, want 2", obs.Row)
	}
}

func TestAQuestionIsWholeOrPartial(t *testing.T) {
	const picture = "Run rm -rf /a/b/c/d/\ne/f and then more [y\n/n] ‸"
	rows := map[int]string{0: "Run rm -rf /a/b/c/d/", 1: "e/f and then more [y"}
	for name, c := range map[string]struct {
		picture string
		wraps   *types.Wraps
		summary string
		partial bool
	}{
		"the mark is split":    {picture, &types.Wraps{Rows: rows}, "Run rm -rf /a/b/c/d/e/f and then more [y/n]", false},
		"it began in history":  {picture, &types.Wraps{Rows: rows, Above: "Say: "}, "Say: Run rm -rf /a/b/c/d/e/f and then more [y/n]", false},
		"its start is lost":    {picture, &types.Wraps{Rows: rows, Cut: true}, "Run rm -rf /a/b/c/d/e/f and then more [y/n]", true},
		"a full row above":     {"Run rm -rf /a/b/c/d/\nSure? [y/n] ‸", &types.Wraps{}, "Sure? [y/n]", false},
		"wraps are not known":  {"Run rm -rf /a/b/c/d/\ne? [y/n] ‸", nil, "e? [y/n]", true},
		"above a row to reply": {"Run rm -rf /a/b/c/d/\ne? [y/n]\nchoice: ‸", &types.Wraps{Rows: map[int]string{0: rows[0]}}, "Run rm -rf /a/b/c/d/e? [y/n]", false},
	} {
		screen := screenOf(c.picture)
		screen.Wraps = c.wraps
		if got := pluginWith(t, defaultPatterns).Read(screen).Request; got == nil || got.Summary != c.summary || got.Partial != c.partial {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestPromptsForMoreOfAStatement(t *testing.T) {
	for want, prompts := range map[types.Likelihood][]string{
		types.Yes:   {"... ", "..... ", "   ...> ", "(x1...> ", "   ...: ", "    -> ", "shop-> ", "shop(# ", "more> ", "for dquote> "},
		types.Maybe: {"> ", "| ", "+ "},
		types.No:    {">>> ", "sqlite> ", "sh> ", "$ ", "shop=> ", "(Pdb) ", "In [2]: ", "bash-5.2# ", "more: "},
	} {
		for _, prompt := range prompts {
			if got := newReading(0, prompt, "", true).Continues; got != want {
				t.Errorf("%q: got %d, want %d", prompt, got, want)
			}
		}
	}
}
