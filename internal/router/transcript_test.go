package router

import (
	"cmp"
	"errors"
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
	"crux/internal/runner"
	"crux/pkg/types"
)

// TestTranscripts runs testdata/*.txt. A line "> STEP" is staged and committed,
// and the lines under it are what must follow; "…" ends a line early. See
// session.stage for the steps. Each file runs a second time with a new router
// before every step, which shows that the rules depend only on what is stored.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { play(t, file, false) })
		t.Run(filepath.Base(file)+" with crashes", func(t *testing.T) { play(t, file, true) })
	}
}

func play(t *testing.T, file string, crashes bool) {
	data, err := os.ReadFile(file)
	must(t, err)
	s := newSession(t)
	lines := strings.Split(string(data), "\n")
	for at, line := range lines {
		step, ok := strings.CutPrefix(line, "> ")
		if !ok {
			continue
		}
		want := lines[at+1:]
		want = want[:slices.IndexFunc(want, func(line string) bool { return line == "" || line[0] == '>' || line[0] == '#' })]
		if crashes {
			s.reopen()
		}
		got := s.do(step)
		if !slices.EqualFunc(got, want, func(got, want string) bool {
			start, open := strings.CutSuffix(want, "…")
			return got == want || open && strings.HasPrefix(got, start)
		}) {
			t.Fatalf("%s:%d: %s\ngot:\n%s\nwant:\n%s", file, at+1, step, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

// session plays the supervisor and the runners. An agent stops being free when
// it gets a message, and is free again when its turn has ended by itself.
type session struct {
	t      *testing.T
	disk   *disk
	router *Router
	team   Team
	now    time.Time
	free   []string // the longest-free first
	jobs   map[string]*runner.Job
	out    []string
}

func newSession(t *testing.T) *session {
	t.Parallel()
	s := &session{t: t, disk: newDisk(t, t.TempDir()), team: Team{Limits: defaultLimits}, now: start, jobs: map[string]*runner.Job{}}
	s.reopen()
	return s
}

func (s *session) reopen() {
	var err error
	s.router, err = Open(s.disk.Store, s.team, func() time.Time { return s.now })
	must(s.t, err)
	for _, agent := range s.free {
		s.router.SetFree(agent, true)
	}
}

func (s *session) setFree(agent string, free bool) {
	if !free {
		s.free = slices.DeleteFunc(s.free, func(other string) bool { return other == agent })
	} else if !slices.Contains(s.free, agent) {
		s.free = append(s.free, agent)
	}
	s.router.SetFree(agent, free)
}

func (s *session) printf(format string, args ...any) {
	s.out = append(s.out, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

// do stages steps that " & " joins, and commits them together.
func (s *session) do(steps string) []string {
	s.out = nil
	for step := range strings.SplitSeq(steps, " & ") {
		if err := s.stage(parse(step)); errors.Is(err, types.ErrInvalid) {
			s.printf("invalid: %v", err)
		} else if err != nil {
			s.printf("refused: %v", err)
		}
	}
	orders, events, err := s.router.Commit()
	if err != nil {
		s.printf("not stored")
	}
	s.printEvents(events)
	for _, order := range orders {
		job := order.Job
		if recall := order.Recall; recall != nil {
			s.printf("%s is asked about %s", recall.Node, recall.Job.Message.ID)
			continue
		}
		if order.Verb == Cancel {
			s.printf("%s stops %s", order.Agent, cmp.Or(order.Message, "any own turn"))
		}
		if order.Verb == RestartFresh {
			s.printf("%s starts afresh", order.Agent)
		}
		if job == nil {
			continue
		}
		s.jobs[order.Agent] = job
		s.setFree(order.Agent, false)
		s.printf("%s gets %s %q%s", order.Agent, job.Message.ID, job.Message.Text, labelled(", begun by ", job.PreviousAgent))
	}
	return s.out
}

// printEvents gives one line to statuses of one message that follow each other.
func (s *session) printEvents(events []types.Event) {
	var statuses string
	for i, event := range events {
		if event.Kind == types.EventNotice {
			s.printf("notice: %s", event.Detail)
			continue
		}
		statuses += " " + string(event.Status)
		if i+1 == len(events) || events[i+1].ID != event.ID || events[i+1].Kind != event.Kind {
			if event.Status.IsOpen() {
				event.Detail = ""
			}
			s.printf("%s%s%s", event.ID, statuses, labelled(": ", event.Detail))
			statuses = ""
		}
	}
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

var word = regexp.MustCompile(`(?:(\w+)=)?(?:"([^"]*)"|(\S+))`)

// parse splits a step into words, padded with empty ones, and KEY=VALUE options.
func parse(step string) (words []string, options map[string]string) {
	options = map[string]string{}
	for _, match := range word.FindAllStringSubmatch(step, -1) {
		if match[1] != "" {
			options[match[1]] = match[2] + match[3]
		} else {
			words = append(words, match[2]+match[3])
		}
	}
	return append(words, "", ""), options
}

func (s *session) stage(words []string, options map[string]string) (err error) {
	verb, subject, text, all := words[0], words[1], words[2], words[1:len(words)-2]
	number := func(key string) int { n, _ := strconv.Atoi(options[key]); return n }
	switch verb {
	case "team": // NAME:ROLE[:ACCOUNT[:ROLES,IT,MAY,ADDRESS[:NODE]]]...
		s.team.Members = nil
		for _, member := range all {
			fields := append(strings.Split(member, ":"), "", "", "", "")
			next := Member{Name: fields[0], Role: fields[1], Account: fields[2], Node: fields[4]}
			if fields[3] != "" {
				next.CanMessage = strings.Split(fields[3], ",")
			}
			s.team.Members = append(s.team.Members, next)
		}
		s.router.SetTeam(s.team)
	case "route": // FROM TO
		s.team.Routes = append(s.team.Routes, config.Route{From: subject, To: text, Match: options["match"], Template: options["template"]})
		s.router.SetTeam(s.team)
	case "limits":
		l := &s.team.Limits
		l.MaxHops = cmp.Or(number("hops"), l.MaxHops)
		l.MaxAttempts = cmp.Or(number("attempts"), l.MaxAttempts)
		l.MaxQueue = cmp.Or(number("queue"), l.MaxQueue)
		l.MaxRate = cmp.Or(number("rate"), l.MaxRate)
		s.router.SetTeam(s.team)
	case "free", "busy": // AGENT...
		for _, agent := range all {
			s.setFree(agent, verb == "free")
		}
	case "send", "now": // TO TEXT
		var sent []types.Message
		sent, err = s.router.Send(types.SendRequest{
			From: cmp.Or(options["from"], types.User), To: subject, Text: text, Now: verb == "now",
			Key: options["key"], Priority: types.Priority(options["priority"]), Type: types.MessageType(options["type"]),
		})
		for i := 0; options["key"] != "" && i < len(sent); i++ {
			s.printf("is %s", sent[i].ID)
		}
	case "collect": // AGENT ID
		var carrier string
		carrier, err = s.router.CollectReply(subject, text)
		s.printf("collected%s", labelled(", but already brought by ", carrier))
	case "waits": // AGENT:ID..., of which the last is the new one
		waits, agent := map[string][]string{}, ""
		for _, wait := range all {
			var id string
			agent, id, _ = strings.Cut(wait, ":")
			waits[agent] = append(waits[agent], id)
		}
		s.printf("deadlock: %t", s.router.WouldDeadlock(agent, waits))
	case "cancel":
		_, err = s.router.Cancel(subject)
	case "retry":
		_, err = s.router.Retry(subject)
	case "pause":
		s.router.Pause(subject)
	case "resume":
		s.router.Resume(subject)
	case "renew":
		s.router.Order(subject, RestartFresh)
	case "task": // TO TEXT
		_, err = s.router.SendFor(TaskMessage{From: types.User, To: subject, Text: text, IsAwaited: true, StartsConversation: options["conversation"] == "new"})
	case "failure":
		m, err := s.disk.Message(subject)
		must(s.t, err)
		s.printf("%s", m.Failure)
	case "wait":
		s.now = s.now.Add(s.duration(subject))
	case "disk": // full, or free
		s.disk.setFull(subject == "full")
	case "own": // AGENT PROMPT RESULT REPLY
		s.router.OwnTurn(subject, runner.PersonTurn{Prompt: text, Report: s.report(words[3], words[4], options)})
	case "status":
		s.printBacklog(subject)
	case "show":
		m, err := s.disk.Message(subject)
		must(s.t, err)
		s.printf("%s %s>%s agent=%s thread=%s hops=%d %s %s reply=%q", m.Status, m.From, m.To, m.Agent, m.Thread, m.Hops, m.Type, m.Priority, m.Reply)
	default: // RESULT AGENT TEXT, about the last job that the agent got
		report, job := s.report(verb, text, options), s.jobs[subject]
		report.ID = cmp.Or(options["id"], job.Message.ID)
		report.Attempt = cmp.Or(number("attempt"), job.Attempt)
		s.router.Report(subject, report)
		staysBusy := slices.Contains([]runner.Result{runner.Taken, runner.Interrupted, runner.Returned, runner.Died, runner.Killed}, report.Result)
		if !staysBusy && options["attempt"] == "" {
			s.setFree(subject, true)
		}
	}
	return err
}

func (s *session) report(result, text string, options map[string]string) runner.Report {
	report := runner.Report{Result: runner.Result(result), Error: text, Backoff: s.duration(cmp.Or(options["backoff"], "30s"))}
	if report.Result == runner.Answered {
		report.Reply = text
		report.Error = ""
	}
	report.IsTimedOut = options["because"] == "timeout"
	report.IsContextFull = options["because"] == "too_long"
	report.HasCrashed = options["because"] == "crash"
	if options["for"] != "" {
		report.Until = s.now.Add(s.duration(options["for"]))
	}
	return report
}

func (s *session) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	must(s.t, err)
	return d
}

func (s *session) printBacklog(agent string) {
	backlog := s.router.Backlog(agent)
	line := fmt.Sprintf("%d queued", backlog.Queued)
	if backlog.Job != nil {
		line += ", has " + backlog.Job.Message.ID
	}
	if !backlog.ParkedUntil.IsZero() {
		line += fmt.Sprintf(", parked for %s: %s", backlog.ParkedUntil.Sub(s.now), backlog.ParkReason)
	}
	if backlog.Hold.NeedsPerson() {
		line += ", " + backlog.Hold.String()
	}
	s.printf("%s", line)
}
