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
	// work has each task's files, and made every piece that must not be lost.
	work         map[string][]string
	createdFiles []string
	// isFinishing ends the kills and the mistakes, so that every task can finish.
	isFinishing bool
}

// TestOnlyCheckedWorkLands holds after every act that the base has exactly the user's own
// commits and the merged tasks, and in the end that all other work can still be found.
func TestOnlyCheckedWorkLands(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				w := newSimulation(t, seed)
				for range 70 {
					w.act()
				}
				w.finish()
			})
		}
	})
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	w := &simulation{random: rand.New(rand.NewPCG(seed, 0)), trees: map[string]string{}, work: map[string][]string{}}
	work := config.Work{
		Base: "main", AutoMerge: seed%2 == 0, Retries: 2, Hooks: true,
		Gates: []config.Gate{{Name: "test", Run: "test ! -e broken && touch report", Timeout: time.Minute}},
	}
	w.harness = newHarness(t, work, planned("t1"), planned("t2"), planned("t3"), planned("t4", "t1"), planned("t5"))
	parent, err := filepath.EvalSymlinks(t.TempDir())
	w.must(err)
	w.top = filepath.Join(parent, "shop")
	w.sh(parent, "git init -q -b main shop; cd shop; git config user.name P; git config user.email p@example.com; git commit -q --allow-empty -m first")
	w.repo, err = worktree.Open(t.Context(), project.Project(w.top))
	w.must(err)
	for _, m := range w.members {
		w.trees[m.Name], err = w.repo.Provide(t.Context(), m.Name, w.top, work)
		w.must(err)
	}
	return w
}

func (w *simulation) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *simulation) sh(dir, script string) string {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func pick[T any](w *simulation, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *simulation) newFile(prefix string) (name, script string) {
	name = fmt.Sprint(prefix, "-", len(w.createdFiles))
	w.createdFiles = append(w.createdFiles, name)
	return name, "echo " + name + " >" + name
}

func (w *simulation) act() {
	pick(w, w.runJob, w.runJob, w.runJob, w.runJob, w.runJob, w.takeTurn, w.takeTurn, w.changeBase, w.doUnrelatedWork, w.makeUserRequest)()
	w.clock = w.clock.Add(time.Minute)
	w.advanceAndReload()
	got := strings.Fields(w.sh(w.top, "git ls-tree -r --name-only main"))
	if want := slices.Sorted(slices.Values(slices.Concat(w.base...))); !slices.Equal(got, want) {
		w.Fatalf("the base has %v, want %v\n%s", got, want, w.sh(w.top, "git log --all --graph --oneline --name-only"))
	}
}

// killingContext ends as the job starts its nth command.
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
func (w *simulation) runJob() {
	jobs := w.Jobs()
	if len(jobs) == 0 {
		return
	}
	job := pick(w, jobs...)
	ctx := &killingContext{}
	ctx.Context, ctx.kill = context.WithCancel(w.Context())
	defer ctx.kill()
	killed := !w.isFinishing && w.random.IntN(4) == 0
	if killed {
		ctx.left.Store(int64(1 + w.random.IntN(120)))
	}
	apply := func(r Result) { w.Apply(r, func(text string) string { return text }) }
	result := job.Do(ctx, w.repo, nil, apply)
	w.Logf("%s %s: killed %t, %v", job.task.ID, job.task.Progress.Step, killed, result.err)
	if killed && job.task.Progress.Step == stepLanding {
		result = job.Do(w.Context(), w.repo, nil, apply) // the next supervisor's, before the user acts
	} else if killed {
		return
	}
	apply(result)
	t := w.byID[job.task.ID]
	if t.Status == types.TaskMerged {
		w.base = append(w.base, w.work[t.ID])
	} else if t.Status == types.TaskFailed && !strings.Contains(t.Detail, `"test" failed`) {
		w.Fatalf("%s has failed: %s", t.ID, t.Detail)
	}
}

// takeTurn has an agent work on its task as models do, and now and then crash.
func (w *simulation) takeTurn() {
	turns := slices.DeleteFunc(slices.Clone(w.open), func(t *store.Task) bool { return t.Progress.Step != stepInTurn })
	if len(turns) == 0 {
		return
	}
	t := pick(w, turns...)
	name, write := w.newFile(t.ID)
	w.work[t.ID] = append(w.work[t.ID], name)
	const commit = "; git add -A; git commit -qm work"
	script := "rm -f broken; " + write + pick(w,
		"", "; git add -A", commit, commit+"; git merge -q --no-edit main", "; git checkout -q --detach"+commit,
		"; git checkout -q -b mine-"+name+commit, "; git update-index --assume-unchanged $(git ls-files)",
		"; echo key >.env; mkdir -p node_modules; touch node_modules/x"+commit,
	)
	m := w.messages[slices.IndexFunc(w.messages, func(m *types.Message) bool { return m.ID == t.Progress.Message })]
	m.Status, m.Reply = types.StatusDone, "done"
	switch mistake := w.random.IntN(8); {
	case w.isFinishing:
	case mistake == 0:
		script += "; touch broken"
	case mistake == 1:
		m.Reply = "Which?"
	case mistake == 2:
		m.Status = types.StatusCancelled
	}
	w.Logf("%s on %s: %s (%s, %s)", t.Agent, t.ID, script, m.Status, m.Reply)
	w.sh(w.trees[t.Agent], script)
}

// changeBase has the user commit, or take their last commit back.
func (w *simulation) changeBase() {
	last := len(w.base) - 1
	drop := "true"
	if last >= 0 && strings.HasPrefix(w.base[last][0], "user") && w.random.IntN(3) > 0 {
		drop = "git reset -q --hard HEAD^"
		w.createdFiles[slices.Index(w.createdFiles, w.base[last][0])] = ""
		w.base = w.base[:last]
	}
	script := drop
	if drop == "true" || w.random.IntN(2) == 0 {
		name, write := w.newFile("user")
		w.base = append(w.base, []string{name})
		script += "; " + write + "; git add " + name + "; git commit -qm " + name
	}
	w.Logf("user: %s", script)
	w.sh(w.top, script)
}

// doUnrelatedWork has an agent whose task has passed do something else.
func (w *simulation) doUnrelatedWork() {
	agent := pick(w, w.members...).Name
	if t := w.lastInWorktree[agent]; t == nil || t.Status == types.TaskPassed || t.Status == types.TaskMerged {
		_, write := w.newFile("stray")
		script := write + pick(w, "", "; git add -A; git commit -qm stray")
		w.Logf("%s: %s", agent, script)
		w.sh(w.trees[agent], script)
	}
}

// makeUserRequest may be refused.
func (w *simulation) makeUserRequest() {
	t := pick(w, w.tasks...)
	switch w.random.IntN(3) {
	case 0:
		w.Logf("cancel %s: %v", t.ID, w.Board.Cancel(t, types.User))
	case 1:
		w.Logf("retry %s: %v", t.ID, w.Retry(t, types.User, "go on"))
	default:
		w.Logf("merge %s: %v", t.ID, w.Merge(t))
	}
}

func (w *simulation) finish() {
	w.isFinishing = true
	for round := 0; slices.ContainsFunc(w.tasks, func(t *store.Task) bool { return t.Status != types.TaskMerged }); round++ {
		if round == 100 {
			w.Fatalf("the tasks do not finish: %+v", w.List())
		}
		for _, t := range w.tasks {
			if t.Status == types.TaskPassed {
				w.must(w.Merge(t))
			} else if t.Progress.Step == "" && t.Status != types.TaskMerged {
				w.must(w.Retry(t, types.User, "go on"))
			}
		}
		for _, act := range []func(){w.advanceAndReload, w.takeTurn, w.advanceAndReload, w.runJob, w.advanceAndReload} {
			act()
		}
	}
	w.act()
	found := strings.Fields(w.sh(w.top, `git for-each-ref --format='%(refname)' refs/heads | xargs -n1 git ls-tree -r --name-only
		ls `+strings.Join(slices.Collect(maps.Values(w.trees)), " ")))
	for _, name := range w.createdFiles {
		if name != "" && !slices.Contains(found, name) {
			w.Errorf("%s is lost", name)
		}
	}
	if log := w.sh(w.top, "git log --format=%h main -- broken .env node_modules report; git status --porcelain"); log != "" {
		w.Errorf("the base once had what it must not, or the checkout has changed: %s", log)
	}
}
