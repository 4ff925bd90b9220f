//go:build e2e

package task

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the first seed of TestOnlyCheckedWorkLands")
	seeds     = flag.Uint64("seeds", 4, "how many it tries")
)

// simulation is the real rules on a real repository, with a user and two agents who act at
// random. Each piece of work is a file whose name is its text.
type simulation struct {
	*harness
	random *rand.Rand
	repo   *worktree.Repo
	top    string
	trees  map[string]string
	// base has the files of each commit that the base should have, oldest first.
	base [][]string
	// next has the files of a second base, which is not checked out.
	next []string
	// work has each task's files, and createdFiles every file that must not be lost.
	work         map[string][]string
	createdFiles []string
	// isFinishing ends the kills and the mistakes, so that every task can finish.
	isFinishing bool
	// hasClashes lets tasks conflict, and fail together.
	hasClashes bool
	// lateResults are results of the merge queue's jobs that the board has yet to get.
	lateResults []Result
}

// TestOnlyCheckedWorkLands checks after every action that the base has exactly the user's own
// commits and the merged tasks, that each merged tree has passed the gate, and in the end that all
// other work can still be found.
func TestOnlyCheckedWorkLands(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				merge := []config.MergeMode{config.MergeAuto, config.MergeManual}[seed%2]
				s := newSimulation(t, seed, merge, planned("t1"), planned("t2"), planned("t3"), planned("t4", "t1"), planned("t5"))
				for range 70 {
					s.act()
				}
				s.finish()
			})
			if seed%4 < 2 { // these take longer
				t.Run(fmt.Sprint(seed, "-train"), func(t *testing.T) {
					t.Parallel()
					runTrain(t, seed)
				})
			}
		}
	})
}

func newSimulation(t *testing.T, seed uint64, merge config.MergeMode, plan ...types.PlannedTask) *simulation {
	s := &simulation{random: rand.New(rand.NewPCG(seed, 0)), trees: map[string]string{}, work: map[string][]string{}}
	work := config.Work{
		Base: "main", Merge: merge, Retries: 2, ParallelMerges: 3, Hooks: true,
		Gates: []config.Gate{{Name: "test", Run: simulatedGate, Timeout: time.Minute}},
	}
	s.harness = newHarness(t, work, plan...)
	parent, err := filepath.EvalSymlinks(t.TempDir())
	s.must(err)
	s.top = filepath.Join(parent, "shop")
	s.sh(parent, "git init -q -b main shop; cd shop; git config user.name P; git config user.email p@example.com; git commit -q --allow-empty -m first")
	s.repo, err = worktree.Open(t.Context(), project.Project(s.top))
	s.must(err)
	for _, m := range s.members {
		s.trees[m.Name], err = s.repo.EnsureWorktree(t.Context(), m.Name, s.top, work)
		s.must(err)
	}
	return s
}

func (s *simulation) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *simulation) sh(dir, script string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=commit.gpgSign", "GIT_CONFIG_VALUE_0=false")
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func pick[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *simulation) newFile(prefix string) (name, script string) {
	name = fmt.Sprint(prefix, "-", len(s.createdFiles))
	s.createdFiles = append(s.createdFiles, name)
	return name, "echo " + name + " >" + name
}

func (s *simulation) act() {
	s.do(pick(s, s.runJob, s.runJob, s.runJob, s.runJob, s.runJob, s.takeTurn, s.takeTurn, s.changeBase, s.doUnrelatedWork, s.makeUserRequest))
	s.checkBases()
}

func (s *simulation) do(action func()) {
	action()
	s.clock = s.clock.Add(time.Minute)
	s.advanceAndReload()
}

func (s *simulation) checkBases() {
	bases := map[string][]string{"main": slices.Concat(s.base...)}
	if s.next != nil {
		bases["next"] = s.next
	}
	for base, files := range bases {
		got := strings.Fields(s.sh(s.top, "git ls-tree -r --name-only "+base))
		got = slices.DeleteFunc(got, func(name string) bool { return name == "shared" || strings.HasPrefix(name, "clash-") })
		if want := slices.Sorted(slices.Values(files)); !slices.Equal(got, want) {
			s.Fatalf("%s has %v, want %v\n%s", base, got, want, s.sh(s.top, "git log --all --graph --oneline --name-only"))
		}
	}
}

// killingContext is cancelled when the job starts its nth command.
type killingContext struct {
	context.Context
	kill context.CancelFunc
	left atomic.Int64
}

func (d *killingContext) Done() <-chan struct{} {
	if d.left.Add(-1) == 0 {
		d.kill()
	}
	return d.Context.Done()
}

// runJob may kill the supervisor in the job, or before its result is stored.
func (s *simulation) runJob() {
	jobs := slices.DeleteFunc(s.Jobs(), func(job Job) bool {
		return slices.ContainsFunc(s.lateResults, func(r Result) bool { return r.job.IsSameStep(job) })
	})
	if len(jobs) == 0 {
		return
	}
	job := pick(s, jobs...)
	ctx := &killingContext{}
	ctx.Context, ctx.kill = context.WithCancel(s.Context())
	defer ctx.kill()
	killed := !s.isFinishing && s.random.IntN(4) == 0
	if killed {
		span := 120
		if job.task.Merging { // these jobs are short
			span = 25
		}
		ctx.left.Store(int64(1 + s.random.IntN(span)))
	}
	result := job.Do(ctx, s.repo, nil, s.apply)
	step := job.task.Progress.Step
	s.Logf("%s %s: killed %t, %v", job.task.ID, step, killed, result.err)
	switch {
	case killed && step == stepLanding:
		s.apply(job.Do(s.Context(), s.repo, nil, s.apply)) // the next supervisor's, before the user acts
	case killed:
	case s.hasClashes && job.task.Merging && step != stepLanding && s.random.IntN(5) == 0:
		s.lateResults = append(s.lateResults, result)
	default:
		s.apply(result)
	}
}

func (s *simulation) apply(r Result) {
	t := s.byID[r.job.task.ID]
	before := t.Status
	s.Apply(r, func(text string) string { return text })
	switch {
	case t.Status == before:
	case t.Status == types.TaskMerged:
		s.sh(s.top, "grep -qx $(git rev-parse "+t.Commit+"^{tree}) ../passed")
		if t.Base == "next" {
			s.next = append(s.next, s.work[t.ID]...)
		} else {
			s.base = append(s.base, s.work[t.ID])
		}
	case t.Status == types.TaskFailed && !strings.Contains(t.Detail, `"test" failed`) && !strings.Contains(t.Detail, "conflicts with"):
		s.Fatalf("%s has failed: %s", t.ID, t.Detail)
	}
}

// takeTurn has an agent work on its task as models do, and now and then crash.
func (s *simulation) takeTurn() {
	turns := slices.DeleteFunc(slices.Clone(s.open), func(t *store.Task) bool { return t.Progress.Step != stepInTurn })
	if len(turns) == 0 {
		return
	}
	t := pick(s, turns...)
	clash := s.clashScript(t)
	name, write := s.newFile(t.ID)
	s.work[t.ID] = append(s.work[t.ID], name)
	const commit = "; git add -A; git commit -qm work"
	script := "rm -f broken; " + clash + "; " + write + pick(s,
		"", "; git add -A", commit, commit+"; git merge -q --no-edit "+t.Base+" || git merge --abort", "; git checkout -q --detach"+commit,
		"; git checkout -q -b mine-"+name+commit, "; git update-index --assume-unchanged $(git ls-files)",
		"; echo key >.env; mkdir -p node_modules; touch node_modules/x"+commit,
	)
	m := s.messages[slices.IndexFunc(s.messages, func(m *types.Message) bool { return m.ID == t.Progress.AwaitedMessage })]
	m.Status = types.StatusDone
	m.Reply = "done"
	switch mistake := s.random.IntN(8); {
	case s.isFinishing:
	case mistake == 0:
		script += "; touch broken"
	case mistake == 1:
		m.Reply = "Which?"
	case mistake == 2:
		m.Status = types.StatusCancelled
	}
	s.Logf("%s on %s: %s (%s, %s)", t.Agent, t.ID, script, m.Status, m.Reply)
	s.sh(s.trees[t.Agent], script)
}

// changeBase has the user commit, or take their last commit back.
func (s *simulation) changeBase() {
	last := len(s.base) - 1
	drop := "true"
	if last >= 0 && strings.HasPrefix(s.base[last][0], "user") && s.random.IntN(3) > 0 {
		drop = "git reset -q --hard HEAD^"
		s.createdFiles[slices.Index(s.createdFiles, s.base[last][0])] = ""
		s.base = s.base[:last]
	}
	script := drop
	if drop == "true" || s.random.IntN(2) == 0 {
		name, write := s.newFile("user")
		s.base = append(s.base, []string{name})
		script += "; " + write + "; git add " + name + "; git commit -qm " + name
	}
	s.Logf("user: %s", script)
	s.sh(s.top, script)
}

// doUnrelatedWork has an agent whose task has passed do something else.
func (s *simulation) doUnrelatedWork() {
	agent := pick(s, s.members...).Name
	if t := s.lastInWorktree[agent]; t == nil || t.Status == types.TaskPassed || t.Status == types.TaskMerged {
		_, write := s.newFile("stray")
		script := write + pick(s, "", "; git add -A; git commit -qm stray")
		s.Logf("%s: %s", agent, script)
		s.sh(s.trees[agent], script)
	}
}

// makeUserRequest cancels, retries or merges a task. The board may refuse.
func (s *simulation) makeUserRequest() {
	t := pick(s, s.tasks...)
	switch s.random.IntN(3) {
	case 0:
		s.Logf("cancel %s: %v", t.ID, s.Cancel(t, types.User))
	case 1:
		s.Logf("retry %s: %v", t.ID, s.Retry(t, types.User, "go on"))
	default:
		s.Logf("merge %s: %v", t.ID, s.Merge(t))
	}
}

func (s *simulation) finish() {
	s.isFinishing = true
	for round := 0; slices.ContainsFunc(s.tasks, func(t *store.Task) bool { return t.Status != types.TaskMerged }); round++ {
		if round == 200 {
			s.Fatalf("the tasks do not finish: %+v", s.List())
		}
		for _, t := range s.tasks {
			if t.Status == types.TaskPassed {
				s.must(s.Merge(t))
			} else if t.Progress.Step == stepNone && t.Status != types.TaskMerged {
				s.must(s.Retry(t, types.User, "go on"))
			}
		}
		s.advanceAndReload()
		s.do(s.takeTurn)
		s.do(s.runJob)
	}
	s.act()
	found := strings.Fields(s.sh(s.top, `git for-each-ref --format='%(refname)' refs/heads | xargs -n1 git ls-tree -r --name-only
		ls `+strings.Join(slices.Collect(maps.Values(s.trees)), " ")))
	for _, name := range s.createdFiles {
		if name != "" && !slices.Contains(found, name) {
			s.Errorf("%s is lost", name)
		}
	}
	if log := s.sh(s.top, "git log --format=%h main -- broken .env node_modules report; git status --porcelain"); log != "" {
		s.Errorf("the base once had what it must not, or the checkout has changed: %s", log)
	}
}
