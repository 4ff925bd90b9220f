package rules

import (
	"encoding/json"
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
	"crux/pkg/types"
	"crux/plugins"
)

// TestTranscripts plays the files in testdata. A line is a command, and the indented
// lines under it are all the actions and events that it must cause.
//
// Setting up:
//
//	agent KIND NAME…      begin a scene at an empty prompt; KIND is lines, bracketed or fullscreen
//	lag TIME, deny_after TIME   set Traits.Lag or the agent's deny_after
//	reports, restores     set Traits.ReportsEveryEnd or Traits.ReturnsPrompts
//	confined [PATTERN…]   give the agent a sandbox, and the patterns of AlwaysAsk
//	unproven              launch it anew, and never let it use its sandbox
//	quick, sender         set Traits.QuickEnter or Traits.SenderLine
//
// The supervisor's requests:
//
//	send ID N TEXT        deliver attempt N; "again" after it means that the message hit a limit here
//	cancel ID, interrupt
//	list, approve, deny   note the id of the open request; answer the one last noted
//
// What the runner observes:
//
//	look STATE SCREEN     observe a screen until it has settled, with the cursor at its end;
//	                      flags: copymode, typing, bracketed, refused (tmux refuses the action)
//	glance TIME STATE …   observe a screen once, that long after its last output
//	after TIME            observe the same screen later; takes the same flags
//	hook start|wake|end TEXT  a hook reports; after an end, list what still runs: subagent, or any command
//	tool asks|start|end CMD   a hook reports a tool call; flags: detached, confinable
//	resize, die           the pane changes size; the agent exits
//	crash TIME [closed]   adopt from the journal, that much later; closed: the store has no open job
//
// The results of actions:
//
//	output ENDING TEXT    the result of collect, for a line program
//	screen TEXT           the same, for a full-screen agent
//	transcript [REPLY]    the result of check draft: the turn in the agent's transcript, if any
//	used TIME             the result of measure: the processor time of the agent's commands
//
// status and detail print those of the agent, and person whether it needs one. doLines and doStall have more commands.
//
// A blocked screen that ends in "Run …" is a request, and only requests print their notice.
// With just the ellipsis it can only be denied, and with text before the ellipsis it is partial.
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
	obs   Observation
	open  *runner.Job
	got   []string
	// listed is the id of the request that a person last saw, and result that of their answer.
	listed string
	result chan error
	stallScene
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
		s.began = s.obs.Wall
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
		s.obs = Observation{Now: time.Second, Wall: time.Unix(1e9, 0)}
		var record Record
		record.HasBracketedPaste = args[0] == "bracketed"
		s.start(record, Settings{
			Config: types.AgentConfig{Name: "a", StartTimeout: time.Minute, TurnTimeout: 30 * time.Minute},
			Traits: plugins.Traits{
				FullScreen: args[0] == "fullscreen", Settle: 25 * time.Millisecond,
				InterruptKeys: []string{"C-c"}, ClearKeys: []string{"C-u"}, BackgroundKeys: []string{"C-k"},
			},
			FormatMessage: func(message types.Message) string { return message.Text },
		})
		s.do("look", []string{"ready", "> "})
	case "resize":
		s.obs.height++
	case "lag":
		m.settings.Traits.Lag = s.duration(args[0])
	case "confined":
		m.IsConfined = true
		s.full.AlwaysAsk = args
	case "unproven":
		m.HasStarted = false
		s.obs.AwaitsProof = true
	case "sender":
		m.settings.Traits.SenderLine = true
	case "send":
		attempt, _ := strconv.Atoi(args[1])
		s.open = &runner.Job{Message: types.Message{ID: args[0], Text: args[2]}, Attempt: attempt}
		if slices.Contains(args, "again") {
			s.open.PreviousAgent = "a"
		}
		m.Accept(*s.open)
	case "look":
		s.show(types.State(args[0]), args[1])
		if !s.step(0, args) {
			s.step(m.settings.Traits.Settle, args)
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
	case "transcript":
		var recorded *plugins.Outcome
		if len(args) > 0 {
			recorded = &plugins.Outcome{Ending: types.EndAnswered, Reply: args[0]}
		}
		s.full.HandleDraftCheck(recorded)
		s.full.UpdateStatus()
	case "screen":
		s.full.HandleReply(nil, types.AgentOutput{Text: args[0]})
	case "hook":
		signal := plugins.Signal{Kind: plugins.TurnStarted, Prompt: args[1]}
		if args[0] == "end" {
			signal = plugins.Signal{Kind: plugins.TurnEnded, Outcome: plugins.Outcome{Ending: types.EndAnswered, Reply: args[1]}}
		}
		signal.Unprompted = args[0] == "wake"
		for _, task := range args[2:] {
			signal.Background = append(signal.Background, plugins.BackgroundTask{ID: task, Description: task, Endless: task != "subagent"})
		}
		s.full.HandleSignal(Signal{signal, s.obs.Wall})
	case "tool":
		kinds := map[string]plugins.SignalKind{"asks": plugins.PermissionRequested, "start": plugins.ToolStarted, "end": plugins.ToolEnded}
		call := plugins.ToolCall{Name: "Bash", Subject: args[1], Detached: slices.Contains(args, "detached")}
		call.IsConfinable = slices.Contains(args, "confinable")
		s.full.HandleSignal(Signal{plugins.Signal{Kind: kinds[args[0]], Tool: call}, s.obs.Wall})
	case "used":
		s.full.HandleCPUTime(s.duration(args[0]))
	case "reports":
		m.settings.Traits.ReportsEveryEnd = true
	case "restores":
		m.settings.Traits.ReturnsPrompts = true
	case "quick":
		m.settings.Traits.QuickEnter = true
	case "detail":
		s.got = append(s.got, m.status.Detail)
	case "crash":
		s.crash(s.duration(args[0]), slices.Contains(args, "closed"))
	case "cancel":
		m.Cancel(args[0])
	case "list":
		s.listed = m.status.Request.ID
	case "approve", "deny":
		s.result = make(chan error, 1)
		m.RequestAnswer(s.listed, command == "approve", s.result)
		s.step(0, args)
	case "deny_after":
		m.settings.Config.DenyAfter = s.duration(args[0])
	case "interrupt":
		m.Interrupt()
	case "die":
		m.CheckStamp(s.obs.Stamp)
		m.handleExit(Exit{runner.Died, "it died"})
	case "person":
		s.got = append(s.got, fmt.Sprint("needed ", m.status.NeedsPerson))
	case "status":
		s.got = append(s.got, joinDetails(string(m.status.State), m.status.Obstacle))
	default:
		if !s.doStall(command, args) {
			s.doLines(command, args)
		}
	}
}

// start replaces the scene's agent, as a new runner does.
func (s *scene) start(record Record, settings Settings) {
	agent := NewAgent(record)
	agent.Configure(settings)
	agent.Start(s.obs.Wall)
	s.useMachineOf(agent)
}

func (s *scene) useMachineOf(agent *Agent) {
	switch m := agent.Machine().(type) {
	case *FullScreenMachine:
		s.full = m
		s.m = &m.screenMachine
	case *LineMachine:
		s.lines = m
		s.m = &m.screenMachine
	}
}

func (s *scene) duration(text string) time.Duration {
	delay, err := time.ParseDuration(text)
	must(s.T, err)
	return delay
}

func (s *scene) show(state types.State, text string) {
	screen := types.ParseScreen(text + "\n")
	row := strings.Count(text, "\n")
	last := text[strings.LastIndexByte(text, '\n')+1:]
	screen.Cursor = &types.Cursor{X: len(last), Y: row}
	screen.Width = 400
	seen := types.Observation{State: state, Idle: state == types.StateReady, Row: row}
	if strings.HasPrefix(text, "Interrupted\n") {
		seen.Ending = types.EndInterrupted
	}
	if input, ok := strings.CutPrefix(last, "> "); ok {
		seen.Draft = input != ""
		seen.Input = input
	} else if IsDialog(seen) {
		seen.Detail = last
		if strings.HasPrefix(last, "Run ") {
			seen.Request = &types.Request{Summary: last, Approve: []string{"y"}, Deny: []string{"n"}, Partial: strings.HasSuffix(last, "…")}
			if last == "Run …" {
				seen.Request.Approve = nil
				seen.Request.Partial = false
			}
		}
	}
	s.obs.Seen = seen
	s.obs.lines = screen.Lines
	s.obs.cursor = cursorPosition(screen, 0)
}

// step takes one step after a delay, and reports whether the machine returned an action.
func (s *scene) step(delay time.Duration, flags []string) bool {
	s.obs.Now += delay
	s.obs.Wall = s.obs.Wall.Add(delay)
	s.obs.InCopyMode = slices.Contains(flags, "copymode")
	if slices.Contains(flags, "bracketed") {
		s.obs.BracketedPaste = new(true)
	}
	s.obs.IsPersonTyping = slices.Contains(flags, "typing")
	if s.obs.IsPersonTyping {
		s.obs.LastKey = s.obs.Wall
	}
	s.checkProgress(flags)
	var next Action
	if s.full != nil {
		next = s.full.Step(s.obs)
	} else {
		next = s.lines.Step(s.obs)
	}
	s.collectEvents()
	if (next.Kind == Paste || next.Kind == Press) && !slices.Contains(flags, "refused") {
		s.obs.Stamp = next.Stamp
	}
	if next.Kind != Wait && next.Kind != StepAgain {
		args := strings.ReplaceAll(strings.Join(next.Args, "|"), "\n", `\n`)
		s.got = append(s.got, strings.TrimSpace(fmt.Sprintf("%s %.20s", next.Kind, args)))
	}
	if next.Kind == AnswerDialog && !slices.Contains(flags, "refused") {
		s.m.ConfirmAnswer()
	}
	if len(s.result) > 0 {
		if err := <-s.result; err != nil {
			s.got = append(s.got, fmt.Sprintf("error %.33s", err))
		}
	}
	return next.Kind != Wait
}

// crash starts again with only what the journal keeps: the record's JSON, and its Parts.
func (s *scene) crash(downtime time.Duration, isClosed bool) {
	saved := s.m.Record()
	data, err := json.Marshal(saved)
	must(s.T, err)
	var record Record
	must(s.T, json.Unmarshal(data, &record))
	record.Parts = slices.Clone(saved.Parts)
	s.obs.Wall = s.obs.Wall.Add(downtime)
	s.start(record, s.m.settings)
	s.m.phaseSince = s.obs.Now
	if isClosed {
		s.open = nil
	}
	s.m.Resume(s.open)
}

func (s *scene) collectEvents() {
	for _, event := range s.m.TakeEvents() {
		switch event := event.(type) {
		case runner.Status:
			s.collectStall(event.StalledAt)
		case runner.Report:
			s.got = append(s.got, strings.TrimSuffix(fmt.Sprintf("%s %s %q", event.ID, event.Result, event.Reply), ` ""`))
		case runner.PersonTurn:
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
}

// newFullScreen returns a machine for a launch and its turn, as after a crash.
func newFullScreen(launch Launch, t *turn) *FullScreenMachine {
	agent := NewAgent(Record{Launch: launch, turnRecord: turnRecord{Turn: t}})
	agent.Configure(Settings{Config: types.AgentConfig{StartTimeout: time.Minute}, Traits: plugins.Traits{FullScreen: true}})
	return agent.newMachine().(*FullScreenMachine)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
