package task

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// TestTranscripts runs testdata/*.txt. A line "> STEP" is played, with " & " between steps of one commit,
// and the lines under it are what must follow; "…" stands for any text. transcriptSteps lists the steps.
// The board is rebuilt from what was stored after each, as after a crash.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { play(t, file) })
	}
}

func play(t *testing.T, file string) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := newSession(t)
	lines := append(strings.Split(string(data), "\n"), "")
	for at, line := range lines {
		steps, ok := strings.CutPrefix(line, "> ")
		if !ok {
			continue
		}
		if strings.HasPrefix(steps, "team ") {
			s = newSession(t)
		}
		want := lines[at+1:]
		want = want[:slices.IndexFunc(want, func(line string) bool { return line == "" || line[0] == '>' || line[0] == '#' })]
		if got := s.do(steps); !slices.EqualFunc(got, want, matchesLine) {
			t.Fatalf("%s:%d: %s\ngot:\n%s\nwant:\n%s", file, at+1, steps, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func matchesLine(got, want string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$").MatchString(got)
}

// session plays the router and the runners for a board, and prints what the board does. An idle agent takes its
// next message at once. A worktree is set up at once too, and any other job waits for a step that ends it.
type session struct {
	*harness
	out []string
	// shownJobs are the jobs that have been printed.
	shownJobs []Job
}

func newSession(t *testing.T) *session {
	s := &session{harness: &harness{T: t, clock: time.Date(2027, 1, 1, 22, 0, 0, 0, time.Local)}}
	s.asTeam = s
	s.Board = NewBoard(nil, s, func() time.Time { return s.clock })
	s.Work = config.Work{Base: "main", Merge: config.MergeAuto, Retries: 3, Rounds: 3, HandOverAfter: 5 * time.Minute}
	return s
}

// args are the words of a step after its verb, and its KEY=VALUE options.
type args struct {
	words   []string
	options map[string]string
}

// word returns a word by its position, or "".
func (a args) word(at int) string { return append(slices.Clone(a.words), "", "")[at] }

var wordPattern = regexp.MustCompile(`(?:(\w+)=)?(?:"([^"]*)"|(\S+))`)

func (s *session) do(steps string) []string {
	s.out = nil
	for step := range strings.SplitSeq(steps, " & ") {
		verb, rest, _ := strings.Cut(step, " ")
		a := args{options: map[string]string{}}
		for _, match := range wordPattern.FindAllStringSubmatch(rest, -1) {
			if match[1] != "" {
				a.options[match[1]] = match[2] + match[3]
			} else {
				a.words = append(a.words, match[2]+match[3])
			}
		}
		if transcriptSteps[verb] == nil {
			s.Fatalf("there is no step %q", verb)
		}
		transcriptSteps[verb](s, a)
	}
	s.settle()
	return s.out
}

// settle advances the board until only the transcript can move it.
func (s *session) settle() {
	for {
		s.advanceAndReload()
		at := slices.IndexFunc(s.Jobs(), func(j Job) bool { return j.task.Progress.Step == stepPreparing })
		if at < 0 {
			break
		}
		t := s.Jobs()[at].task
		s.endJob(t.ID, stepPreparing, Result{branch: "crux/" + t.ID, prepared: worktree.BeginResult{Start: "start"}})
	}
	for i := range s.members {
		s.deliver(&s.members[i])
	}
	for _, job := range s.Jobs() {
		switch {
		case slices.ContainsFunc(s.shownJobs, job.IsSameStep):
		case !job.isLook:
			s.printf("job: %s %s", job.task.ID, job.task.Progress.Step)
		case job.task.Progress.Proposal.IsClosing:
			s.printf("job: %s closing", job.task.ID)
		}
	}
	s.shownJobs = s.Jobs()
}

func (s *session) deliver(agent *Member) {
	at := slices.IndexFunc(s.messages, func(m *types.Message) bool { return m.Agent == agent.Name && m.Status == types.StatusQueued })
	if at >= 0 && agent.IsIdle && !agent.IsHeld {
		s.messages[at].Status = types.StatusDelivered
		agent.Message = *s.messages[at]
		agent.IsIdle = false
		agent.IsWorking = true
		agent.IsConversationNew = false
	}
}

func (s *session) printf(format string, values ...any) {
	s.out = append(s.out, strings.TrimSpace(strings.ReplaceAll(fmt.Sprintf(format, values...), "\n", " ⏎ ")))
}

func (s *session) printRefusal(err error) {
	if err != nil {
		s.printf("refused: %v", err)
	}
}

func (s *session) member(name string) *Member {
	return &s.members[slices.IndexFunc(s.members, func(m Member) bool { return m.Name == name })]
}

func (s *session) message(id string) *types.Message {
	return s.messages[slices.IndexFunc(s.messages, func(m *types.Message) bool { return m.ID == id })]
}

func (s *session) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.Fatal(err)
	}
	return d
}

// endJob ends a task's job, which must be the given step.
func (s *session) endJob(id, step string, result Result) {
	at := slices.IndexFunc(s.Jobs(), func(j Job) bool { return j.task.ID == id && j.task.Progress.Step == step })
	if at < 0 {
		s.Fatalf("%s has no job %s: %+v", id, step, s.byID[id])
	}
	result.job = s.Jobs()[at]
	s.Apply(result, func(text string) string { return text })
}

// endTurn ends the message that an agent has in hand, and returns it. The agent is not ready yet.
func (s *session) endTurn(name string, status types.Status) *types.Message {
	agent := s.member(name)
	m := s.message(agent.Message.ID)
	m.Status = status
	agent.Message = types.Message{}
	agent.IsWorking = false
	agent.StalledAt = time.Time{}
	return m
}

// The methods below replace those of the harness, to print the calls.

func (s *session) Send(from, to, text, thread string) (types.Message, error) {
	return s.Prompt(from, to, text, thread, false)
}

func (s *session) Prompt(from, to, text, thread string, isFresh bool) (types.Message, error) {
	id := "m" + strconv.Itoa(len(s.messages)+1)
	m := &types.Message{ID: id, From: from, Agent: to, Text: text, Thread: cmp.Or(thread, id), Status: types.StatusQueued}
	s.messages = append(s.messages, m)
	if isFresh {
		to += ", in a new conversation"
	}
	s.printf("%s for %s: %s", id, to, text)
	return *m, nil
}

func (s *session) CancelMessage(id string) {
	m := s.message(id)
	if !m.Status.IsOpen() {
		return
	}
	m.Status = types.StatusCancelled
	s.printf("%s is cancelled", id)
	if agent := s.member(m.Agent); agent.Message.ID == id {
		agent.Message = types.Message{}
	}
}

func (s *session) Restart(name string) {
	s.printf("%s is restarted", name)
	s.member(name).IsWorking = false
	s.member(name).StalledAt = time.Time{}
}

func (s *session) Log(event types.Event) {
	switch event.Kind {
	case types.EventNotice:
		s.printf("notice: %s", event.Detail)
	case types.EventRemedy:
		s.printf("remedy %s for %s: %s", event.Remedy, event.ID, event.Detail)
	}
}
