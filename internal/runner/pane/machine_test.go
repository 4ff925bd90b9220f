package pane

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"crux/generic"
	"crux/internal/runner"
	"crux/internal/tmux"
	"crux/pkg/types"
	"crux/plugins"
)

// TestTranscripts plays the files in testdata. A line is a command, and the
// indented lines under it are all the actions and reports that it must cause.
//
//	agent KIND NAME…      a new scene, at an empty prompt: lines, bracketed or fullscreen
//	send ID N TEXT        deliver attempt N; "again" after it follows a limit
//	look STATE SCREEN     see a screen until it has settled, with the cursor at its end;
//	                      flags: copymode, typing, bracketed, refused (the action never happens)
//	glance SPAN STATE …   see a screen once, that long after tmux told of its last output
//	after SPAN            see the same screen later; takes the same flags
//	output ENDING TEXT    finish a collect, for a line-based agent
//	screen TEXT           the same, for a full-screen one
//	traced [REPLY]        finish a trace, with the turn that the transcript has, if any
//	hook start|wake|end TEXT  hear a hook; after an end, what still runs: subagent, or any command
//	used SPAN             finish a measure, with the processor time of the agent's commands
//	reports, restores     its hook tells of every end; it puts an interrupted prompt back
//	quick                 the agent takes an Enter at once
//	tool asks|start|end CMD  hear a hook about a tool call
//	crash SPAN [closed]   adopt from the journal, that much later; closed: the store has no open job
//	list, approve, deny   note the request that shows; answer the one last noted. A blocked
//	                      screen that ends in "Run …" is a request, and only those print their notice;
//	                      with just the ellipsis, it can only be denied, and with text before one it is partial
//	deny_after SPAN
//	sender                a message's first line is its sender's, and is pasted apart
//	cancel ID, interrupt, die, resize, status, detail
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		for _, text := range strings.Split(string(data), "\nagent ")[1:] {
			lines := strings.Split("agent "+text, "\n")
			t.Run(filepath.Base(file)+"/"+lines[0], func(t *testing.T) { (&scene{T: t}).play(lines) })
		}
	}
}

type scene struct {
	*testing.T
	// m is the part that both machines have; one of full and lines is set.
	m     *screenMachine
	full  *FullScreenMachine
	lines *LineMachine
	regex *generic.Plugin
	kinds *kindRecords
	obs   Observation
	open  *runner.Job
	got   []string
	// listed is the id of the request that a person last saw, and result that of their answer.
	listed string
	result chan error
}

var word = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

func (s *scene) play(lines []string) {
	for i, line := range lines {
		if line == "" || line[0] == '#' || line[0] == ' ' {
			continue
		}
		var want []string
		for _, next := range lines[i+1:] {
			if !strings.HasPrefix(next, " ") {
				break
			}
			want = append(want, strings.TrimSpace(next))
		}
		words := word.FindAllString(line, -1)
		for i := range words {
			if text, err := strconv.Unquote(words[i]); err == nil {
				words[i] = text
			}
		}
		s.got = nil
		s.do(words[0], words[1:])
		s.collectEvents()
		if !slices.Equal(s.got, want) {
			s.Fatalf("line %d of the scene, %s\ngot  %q\nwant %q", i+1, line, s.got, want)
		}
	}
}

func (s *scene) do(command string, args []string) {
	m := s.m
	switch command {
	case "agent":
		s.start(&core{
			config:        types.AgentConfig{Name: "a", StartTimeout: time.Minute, TurnTimeout: 30 * time.Minute},
			traits:        plugins.Traits{FullScreen: args[0] == "fullscreen", Settle: 25 * time.Millisecond, InterruptKeys: []string{"C-c"}, ClearKeys: []string{"C-u"}, BackgroundKeys: []string{"C-k"}},
			formatMessage: func(message types.Message) string { return message.Text },
		}, kindRecords{lineRecord: lineRecord{HasBracketedPaste: args[0] == "bracketed"}})
		s.obs = Observation{Now: time.Second, Wall: time.Unix(1e9, 0)}
		s.do("look", []string{"ready", "> "})
	case "resize":
		s.obs.height++
	case "lag":
		m.traits.Lag = s.duration(args[0])
	case "sender":
		m.traits.SenderLine = true
	case "send":
		attempt, _ := strconv.Atoi(args[1])
		s.open = &runner.Job{Message: types.Message{ID: args[0], Text: args[2]}, Attempt: attempt}
		if slices.Contains(args, "again") {
			s.open.Previous = "a"
		}
		m.accept(*s.open)
	case "look":
		s.show(types.State(args[0]), args[1])
		if !s.step(0, args) {
			s.step(m.traits.Settle, args)
		}
	case "glance":
		s.show(types.State(args[1]), args[2])
		s.obs.Quiet = s.duration(args[0])
		s.step(time.Second, args)
		s.obs.Quiet = 0
	case "after":
		s.step(s.duration(args[0]), args)
	case "output":
		outcome := plugins.Outcome{Ending: types.Ending(args[0]), Reply: args[1]}
		s.lines.handleOutput("", args[1], outcome)
	case "traced":
		var recorded *plugins.Outcome
		if len(args) > 0 {
			recorded = &plugins.Outcome{Ending: types.EndAnswered, Reply: args[0]}
		}
		s.full.HandleDraftCheck(recorded)
		s.full.UpdateStatus()
	case "screen":
		s.full.HandleReply(nil, args[0])
	case "hook":
		heard := plugins.Signal{Kind: plugins.TurnStarted, Prompt: args[1]}
		if args[0] == "end" {
			heard = plugins.Signal{Kind: plugins.TurnEnded, Outcome: plugins.Outcome{Ending: types.EndAnswered, Reply: args[1]}}
		}
		heard.Unprompted = args[0] == "wake"
		for _, task := range args[2:] {
			heard.Background = append(heard.Background, plugins.BackgroundTask{ID: task, Description: task, Endless: task != "subagent"})
		}
		s.full.handleSignal(signal{heard, s.obs.Wall})
	case "tool":
		kind := map[string]plugins.SignalKind{"asks": plugins.PermissionRequested, "start": plugins.ToolStarted, "end": plugins.ToolEnded}[args[0]]
		s.full.handleSignal(signal{plugins.Signal{Kind: kind, Tool: plugins.ToolCall{Name: "Bash", Subject: args[1], Detached: slices.Contains(args, "detached")}}, s.obs.Wall})
	case "used":
		s.full.HandleCPUTime(s.duration(args[0]))
	case "reports":
		m.traits.ReportsEveryEnd = true
	case "restores":
		m.traits.ReturnsPrompts = true
	case "quick":
		m.traits.QuickEnter = true
	case "detail":
		s.got = append(s.got, m.status.Detail)
	case "crash":
		s.crash(s.duration(args[0]), slices.Contains(args, "closed"))
	case "cancel":
		m.cancel(args[0])
	case "list":
		s.listed = m.status.Request.ID
	case "approve", "deny":
		s.result = make(chan error, 1)
		m.requestAnswer(&pendingAnswer{id: s.listed, approve: command == "approve", by: "user", done: s.result})
		s.step(0, args)
	case "deny_after":
		m.config.DenyAfter = s.duration(args[0])
	case "interrupt":
		m.interrupt()
	case "die":
		m.checkStamp(s.obs.Stamp)
		m.handleExit("it died")
	case "status":
		s.got = append(s.got, joinDetails(string(m.status.State), m.status.Obstacle))
	default:
		s.doLines(command, args)
	}
}

func (s *scene) start(c *core, kinds kindRecords) {
	s.kinds = &kinds
	switch m := newMachine(c, s.kinds).(type) {
	case *FullScreenMachine:
		s.full, s.m = m, &m.screenMachine
	case *LineMachine:
		s.lines, s.m = m, &m.screenMachine
	}
}

func (s *scene) duration(text string) time.Duration {
	span, err := time.ParseDuration(text)
	must(s.T, err)
	return span
}

func (s *scene) show(state types.State, text string) {
	screen := types.ParseScreen(text + "\n")
	row, last := strings.Count(text, "\n"), text[strings.LastIndexByte(text, '\n')+1:]
	screen.Cursor, screen.Width = &types.Cursor{X: len(last), Y: row}, 400
	seen := types.Observation{State: state, Idle: state == types.StateReady, Row: row}
	if strings.HasPrefix(text, "Interrupted\n") {
		seen.Ending = types.EndInterrupted
	}
	if input, ok := strings.CutPrefix(last, "> "); ok {
		seen.Draft, seen.Input = input != "", input
	} else if isDialog(seen) {
		seen.Detail = last
		if strings.HasPrefix(last, "Run ") {
			seen.Request = &types.Request{Summary: last, Approve: []string{"y"}, Deny: []string{"n"}, Partial: strings.HasSuffix(last, "…")}
			if last == "Run …" {
				seen.Request.Approve, seen.Request.Partial = nil, false
			}
		}
	}
	s.obs.Seen, s.obs.lines, s.obs.cursor = seen, screen.Lines, cursorPosition(tmux.View{Screen: screen})
}

// step takes one look after a span, and reports whether the machine acted.
func (s *scene) step(span time.Duration, flags []string) bool {
	s.obs.Now, s.obs.Wall, s.obs.InCopyMode = s.obs.Now+span, s.obs.Wall.Add(span), slices.Contains(flags, "copymode")
	if slices.Contains(flags, "bracketed") {
		s.obs.BracketedPaste = new(true)
	}
	s.obs.IsPersonTyping = slices.Contains(flags, "typing")
	if s.obs.IsPersonTyping {
		s.obs.LastKey = s.obs.Wall
	}
	var next Action
	if s.full != nil {
		next = s.full.step(s.obs)
	} else {
		next = s.lines.step(s.obs)
	}
	s.collectEvents()
	if (next.Kind == Paste || next.Kind == Press) && !slices.Contains(flags, "refused") {
		s.obs.Stamp = next.Stamp
	}
	if next.Kind != Wait && next.Kind != StepAgain {
		s.got = append(s.got, strings.TrimSpace(fmt.Sprintf("%s %.20s", next.Kind, strings.ReplaceAll(strings.Join(next.Args, "|"), "\n", `\n`))))
	}
	if next.Kind == AnswerDialog && !slices.Contains(flags, "refused") {
		s.m.confirmAnswer()
	}
	if len(s.result) > 0 {
		if err := <-s.result; err != nil {
			s.got = append(s.got, fmt.Sprintf("error %.33s", err))
		}
	}
	return next.Kind != Wait
}

func (s *scene) crash(down time.Duration, closed bool) {
	dir := openParent(s.T, filepath.Join(s.TempDir(), journalFile))
	must(s.T, (&journal{dir: dir}).save(&record{s.m.commonRecord, *s.kinds}, false))
	_, kept, err := openJournal(dir)
	must(s.T, err)
	s.start(&core{commonRecord: kept.commonRecord, config: s.m.config, traits: s.m.traits, formatMessage: s.m.formatMessage, phaseSince: s.obs.Now}, kept.kindRecords)
	s.m.sentStatus.Obstacle, s.obs.Wall = "the agent is starting", s.obs.Wall.Add(down)
	if closed {
		s.open = nil
	}
	s.m.distrustOldPaste(s.obs.Wall)
	s.m.resume(s.open)
}

func (s *scene) collectEvents() {
	for _, event := range s.m.events {
		switch event := event.(type) {
		case runner.Report:
			s.got = append(s.got, strings.TrimSuffix(fmt.Sprintf("%s %s %q", event.ID, event.Result, event.Reply), ` ""`))
		case runner.OwnTurn:
			s.got = append(s.got, fmt.Sprintf("own %q %q", event.Prompt, event.Reply))
		case runner.Notice:
			if event.Cause != types.CauseBlocked || s.m.Dialog.CanDeny {
				s.got = append(s.got, "notice "+strings.ReplaceAll(event.Text, s.m.Dialog.ID+"`", "ID`"))
			}
		case runner.ToolUse:
			s.got = append(s.got, strings.TrimSpace(fmt.Sprintf("%s %s %s", event.Message, event.Step, event.Subject)))
		case runner.Answer:
			s.got = append(s.got, fmt.Sprintf("approved %t by %s", event.Approved, event.By))
		}
	}
	s.m.events = nil
}

// newFullScreen returns a machine with a record, as after a crash.
func newFullScreen(common commonRecord) *FullScreenMachine {
	c := &core{commonRecord: common, config: types.AgentConfig{StartTimeout: time.Minute}, traits: plugins.Traits{FullScreen: true}}
	return newMachine(c, &kindRecords{}).(*FullScreenMachine)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
