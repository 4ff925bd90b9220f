package supervisor

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"crux/internal/api"
	"crux/internal/notify"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/runner/pane"
	"crux/internal/store"
	"crux/internal/store/sqlite"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// The tests of this package run the real loop, router and store, with fake runners and no tmux.
// They run in a synctest bubble, so time.Sleep only moves a fake clock, and synctest.Wait
// returns once the loop has nothing left to do.

// commonSettings is appended to every team file. It defines the plugin "fake", and keeps the tests from running any program.
const commonSettings = `
generic_plugins: {fake: {binary: fake, ready_pattern: ">"}}
notify: {desktop: false}
keep_awake: false
`

var (
	ready   = runner.Status{State: types.StateReady}
	busy    = runner.Status{State: types.StateBusy, Obstacle: "the agent is busy"}
	blocked = runner.Status{
		State: types.StateBlocked, Obstacle: "a dialog is open", NeedsPerson: true,
		Request: runner.Request{ID: "r1", Summary: "rm -r build", CanApprove: true, CanDeny: true},
	}
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	os.Exit(m.Run())
}

// testTeam is a running supervisor.
type testTeam struct {
	*testing.T
	project project.Project
	s       *supervisor

	mu sync.Mutex
	// runners holds the runner that was started last, by agent.
	runners map[string]*fakeRunner
	// calls is the transcript of the calls to runners since the last wantCalls.
	calls []string
	// opened counts how often each agent's runner was opened.
	opened map[string]int
	// openErrs makes opening the runner of an agent fail.
	openErrs map[string]error
}

// withTeam runs a test against a supervisor that has started its runners for a team file.
func withTeam(t *testing.T, file string, test func(tm *testTeam)) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	synctest.Test(t, func(t *testing.T) {
		root, err := filepath.EvalSymlinks(t.TempDir())
		tm := &testTeam{T: t, project: project.Project(root), runners: map[string]*fakeRunner{}, opened: map[string]int{}}
		tm.must(err)
		tm.must(os.Mkdir(filepath.Join(root, ".crux"), 0o700))
		tm.writeFile(file)
		tm.start()
		defer tm.crash()
		test(tm)
	})
}

func (tm *testTeam) must(err error) {
	tm.Helper()
	if err != nil {
		tm.Fatal(err)
	}
}

func (tm *testTeam) filePath() string {
	return filepath.Join(string(tm.project), ".crux", "config.yaml")
}

func (tm *testTeam) writeFile(file string) {
	tm.must(os.WriteFile(tm.filePath(), []byte(file+commonSettings), 0o600))
}

// save changes the team file as an editor would, with no `crux reload`.
func (tm *testTeam) save(file string) {
	tm.writeFile(file)
	tm.s.handleSave()
}

func (tm *testTeam) reload(file string) error {
	tm.writeFile(file)
	_, err := tm.s.reload(tm.Context(), true)
	return err
}

// start does what Run does, apart from tmux, sockets and the hub.
func (tm *testTeam) start() {
	p := tm.project
	lock, err := p.Lock()
	tm.must(err)
	s := newSupervisor(lock)
	tm.s = s
	s.host.Host = pane.Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), "")} // it never connects
	s.notifier = notify.Start(func(string, bool) error { return nil })
	s.openRunner = func(name string) (localRunner, error) {
		tm.opened[name]++
		return &fakeRunner{team: tm, name: name}, tm.openErrs[name]
	}
	tm.must(s.resumeOrApply(p, tm.filePath()))
	s.store, err = store.Open(p.State(store.File))
	tm.must(err)
	tm.must(s.load())
	first := s.newChange()
	tm.must(s.prepare(s.changesCtx, first))
	s.saveApplied(first.applied)
	s.apply(first)
	go func() {
		defer close(s.stopped)
		if err := s.loop(context.Background()); err != nil {
			tm.Error(err)
		}
	}()
	synctest.Wait()
}

// crash ends the supervisor without stopping its runners or removing any file.
func (tm *testTeam) crash() {
	s := tm.s
	_ = s.inLoop(func() error { // the test may have stopped the team
		s.isStopping = true
		s.agents = nil
		return nil
	})
	<-s.stopped
	s.tasks.close()
	s.close()
	tm.must(s.lock.Close())
}

func (tm *testTeam) crashAndRestart() {
	tm.crash()
	tm.takeCalls()
	tm.start()
}

// failCommits makes each commit fail as on a full disk, until the returned function is called.
func (tm *testTeam) failCommits() (repair func()) {
	exec := func(statement string) {
		db := sqlite.Connect(tm.project.State(store.File), "")
		defer db.Close()
		_, err := db.Exec(statement)
		tm.must(err)
	}
	exec(`CREATE TRIGGER disk_full BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	return func() { exec(`DROP TRIGGER disk_full`) }
}

// emit sends events from an agent's runner, and waits until they are handled.
func (tm *testTeam) emit(agent string, events ...runner.Event) {
	tm.mu.Lock()
	r := tm.runners[agent]
	tm.mu.Unlock()
	r.send(events...)
	synctest.Wait()
}

// answer ends an agent's first attempt at a message with a reply.
func (tm *testTeam) answer(agent, id string) {
	tm.emit(agent, runner.Report{ID: id, Attempt: 1, Result: runner.Answered, Reply: "done"}, ready)
}

func (tm *testTeam) trySend(to string) error {
	return tm.s.commit(func() error {
		_, err := tm.s.router.Send(types.SendRequest{From: types.User, To: to, Text: "hello"})
		return err
	})
}

// send sends a message as the user. The ids are m1, m2 and so on.
func (tm *testTeam) send(to string) {
	tm.Helper()
	tm.must(tm.trySend(to))
}

func (tm *testTeam) status() api.Team {
	team, err := tm.s.status(tm.Context(), api.StatusRequest{})
	tm.must(err)
	return team
}

func (tm *testTeam) wantAgents(want ...string) {
	tm.Helper()
	var names []string
	for _, a := range tm.status().Agents {
		names = append(names, a.Name)
	}
	if !slices.Equal(names, want) {
		tm.Errorf("the team has %q, want %q", names, want)
	}
}

func (tm *testTeam) wantMessage(id string, want types.Status) {
	tm.Helper()
	m, err := tm.s.store.Message(id)
	tm.must(err)
	if m.Status != want {
		tm.Errorf("%s is stored as %s, want %s", id, m.Status, want)
	}
}

// wantNotices checks how many stored notices have a cause.
func (tm *testTeam) wantNotices(cause types.NoticeCause, want int) {
	tm.Helper()
	synctest.Wait()
	events, err := tm.s.store.Events(0, maxEventsPerCall)
	tm.must(err)
	events = slices.DeleteFunc(events, func(e types.Event) bool { return e.Kind != types.EventNotice || e.Cause != cause })
	if len(events) != want {
		tm.Errorf("got the notices %+v, want %d", events, want)
	}
}

func (tm *testTeam) takeCalls() []string {
	synctest.Wait()
	tm.mu.Lock()
	defer tm.mu.Unlock()
	calls := tm.calls
	tm.calls = nil
	return calls
}

// wantCalls checks the calls to runners since the last check.
func (tm *testTeam) wantCalls(want ...string) {
	tm.Helper()
	if got := tm.takeCalls(); !slices.Equal(got, want) {
		tm.Errorf("the runners got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// fakeRunner records its calls, and emits only what the test gives to emit.
type fakeRunner struct {
	// Runner is nil, so a call that no test expects panics.
	runner.Runner
	team *testTeam
	name string
	// model stands for all the settings in a spec.
	model string
	send  func(...runner.Event)
}

func (r *fakeRunner) record(format string, args ...any) {
	r.team.mu.Lock()
	defer r.team.mu.Unlock()
	r.team.calls = append(r.team.calls, r.name+": "+fmt.Sprintf(format, args...))
}

func (r *fakeRunner) Start(spec runner.Spec, open *runner.Job, send func(...runner.Event), _ ...runner.Job) {
	r.model = spec.Agent.Model
	r.send = send
	r.team.mu.Lock()
	r.team.runners[r.name] = r
	r.team.mu.Unlock()
	if open != nil {
		r.record("start with %s open", open.Message.ID)
	} else {
		r.record("start")
	}
}

// Update records only a changed spec, since a real runner ignores any other.
func (r *fakeRunner) Update(spec runner.Spec) {
	if spec.Agent.Model != r.model {
		r.model = spec.Agent.Model
		r.record("update to %s", r.model)
	}
}

func (r *fakeRunner) Deliver(job runner.Job)  { r.record("deliver %s", job.Message.ID) }
func (r *fakeRunner) Stored(id string, _ int) { r.record("stored %s", id) }
func (r *fakeRunner) Stop(reason string)      { r.record("stop for %s", reason) }
func (r *fakeRunner) Show(types.State)        {}

func (r *fakeRunner) Inspect(context.Context) (runner.Inspection, error) {
	return runner.Inspection{}, nil
}
