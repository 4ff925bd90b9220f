package generic

import (
	"slices"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

func TestNewNamesEveryProblem(t *testing.T) {
	if _, err := New(Spec{Binary: "tool"}); err == nil || !strings.Contains(err.Error(), "ready_pattern") {
		t.Errorf("with no ready_pattern: %v", err)
	}
	_, err := New(Spec{Binary: "tool", Patterns: Patterns{ReadyPattern: ">", BusyPattern: "(", ErrorPattern: "["}})
	if err == nil || !strings.Contains(err.Error(), "busy_pattern") || !strings.Contains(err.Error(), "error_pattern") {
		t.Errorf("with two bad patterns: %v", err)
	}
}

func TestMethodsThatReadNoPane(t *testing.T) {
	spec := Spec{Name: "My Tool", Binary: "tool", Args: []string{"-i"}, Capabilities: []types.Capability{types.CapFileEditing}, Patterns: defaultPatterns}
	p, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	if p.Name() != "My Tool" || pluginWith(t, defaultPatterns).Name() != "tool" || !slices.Equal(p.Capabilities(), spec.Capabilities) {
		t.Errorf("name %q, capabilities %v", p.Name(), p.Capabilities())
	}
	if path, args, err := p.LaunchCmd(types.AgentConfig{Args: []string{"-q"}}); err != nil || path != "tool" || !slices.Equal(args, []string{"-i", "-q"}) {
		t.Errorf("launch = %s %v, %v", path, args, err)
	}
	if got := p.FormatMessage(types.Message{From: "lead", Text: "1 + 1"}); got != "1 + 1" {
		t.Errorf("message = %q", got)
	}
}

func TestDetectMethodsOnPlainContent(t *testing.T) {
	type found struct {
		ready, busy, limited bool
		failure              string
	}
	p := pluginWith(t, defaultPatterns)
	for content, want := range map[string]found{
		"":                                   {},
		"> ":                                 {ready: true},
		"hello\r\n>\r\n\r\n":                 {ready: true},
		"> draft":                            {},
		"Processing...":                      {busy: true},
		"Error: no file":                     {failure: "no file"},
		"> go\nError: no file\n> ":           {ready: true, failure: "no file"},
		"> go\nError: no file\n> draft":      {failure: "no file"},
		"rate limit exceeded\n":              {limited: true},
		"> go\nrate limit exceeded\n> ":      {ready: true, limited: true},
		"it is no rate limit\n> ":            {ready: true},
		"Error: old\n> go\nfine\n> ":         {ready: true},
		"Error: old\n> go\nworking...":       {busy: true},
		"rate limit\n> go\nworking...":       {busy: true},
		"> explain Error: x\nworking...":     {busy: true},
		"> explain Error: x":                 {},
		"Error: old\n> go\nError: new\nmore": {failure: "new"},
	} {
		got := found{ready: p.DetectReady(content), busy: p.DetectBusy(content)}
		got.failure, _ = p.DetectError(content)
		_, got.limited = p.DetectRateLimit(content)
		if got != want {
			t.Errorf("%q = %+v, want %+v", content, got, want)
		}
	}
}

func TestWaitAfterALimit(t *testing.T) {
	patterns := defaultPatterns
	for backoff, want := range map[time.Duration]time.Duration{0: 30 * time.Second, time.Minute: time.Minute} {
		patterns.Backoff = backoff
		if wait, _ := pluginWith(t, patterns).DetectRateLimit("rate limit"); wait != want {
			t.Errorf("with a backoff of %v and no time: %v, want %v", backoff, wait, want)
		}
	}
	if wait, _ := pluginWith(t, patterns).DetectRateLimit("rate limit, try again in 20 minutes"); wait != 20*time.Minute {
		t.Errorf("with a time: %v", wait)
	}
}

func TestParseOutput(t *testing.T) {
	for content, want := range map[string]string{
		"> old\nfirst\n> go\none\n\n  two\n> ": "one\n\n  two",
		"> go\nthinking...\nanswer\n> \n\n":    "answer",
		"> go\n> ":                             "",
		"a turn's output\n> with a quote\nend": "a turn's output\n> with a quote\nend",
	} {
		if got, err := pluginWith(t, defaultPatterns).ParseOutput(content); err != nil || got.Text != want {
			t.Errorf("%q = %q, %v; want %q", content, got.Text, err, want)
		}
	}
}

func TestJudge(t *testing.T) {
	for output, want := range map[string]plugins.Outcome{
		"":                           {Ending: types.EndAnswered},
		"well...":                    {Ending: types.EndAnswered, Reply: "well..."},
		"wait...\nyes\nand...\nno":   {Ending: types.EndAnswered, Reply: "yes\nand...\nno"},
		"a\nError: b\nc":             {Ending: types.EndFailed, Reply: "a\nError: b\nc", Error: "b"},
		"Error: b\noffline now":      {Ending: types.EndUnreachable, Reply: "Error: b\noffline now", Error: "offline now"},
		"offline\nrate limit to 5pm": {Ending: types.EndLimited, Reply: "offline\nrate limit to 5pm", Error: "rate limit to 5pm"},
	} {
		if got := pluginWith(t, defaultPatterns).Judge(output); got != want {
			t.Errorf("%q = %+v, want %+v", output, got, want)
		}
	}
	// A match that takes in its line's end does not take in the next line.
	if got := pluginWith(t, Patterns{ReadyPattern: ">", ErrorPattern: `failed\s+`}).Judge("it failed\nnext"); got.Error != "it failed" {
		t.Errorf("error = %q", got.Error)
	}
}
