package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crux/internal"
	"crux/internal/api"
	"crux/internal/redact"
	"crux/internal/router"
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// repoRetryDelay is how long a task waits for a repository that could not be opened.
const repoRetryDelay = 10 * time.Second

// tasks connects the task board to the supervisor. It runs the board's jobs, and implements task.Team.
type tasks struct {
	board *task.Board
	s     *supervisor
	// repo is nil until an agent has a worktree or a task needs it. openMu is held to set it.
	repo   atomic.Pointer[worktree.Repo]
	openMu sync.Mutex
	// storedBase is the board's base branch as it was last stored.
	storedBase string

	// members caches the result of Members during one pass of the loop.
	members []task.Member
	// running holds the running jobs, by Job.Resource.
	running map[string]runningJob
	jobs    sync.WaitGroup
	// bases is a copy of the board's base branches for the goroutine of watchBase, which stopWatching ends.
	bases        atomic.Value
	stopWatching context.CancelFunc
	// loadedAt and changes together are the version of the task list.
	loadedAt, changes int64
	// changedAt holds, by task id, the value of changes at that task's last change.
	changedAt map[string]int64
	blocked   blockedTasks
	teardowns teardowns
	denials   runDenials
	// isStale is set if the board has changes that are not stored, and could not be loaded again.
	isStale bool
}

type runningJob struct {
	task.Job
	cancel context.CancelFunc
}

func newTasks(s *supervisor) (*tasks, error) {
	t := &tasks{s: s, running: map[string]runningJob{}}
	return t, t.load()
}

// load replaces the board with the stored tasks, which drops any change that was not committed.
func (t *tasks) load() error {
	stored, err := t.s.store.Tasks()
	t.isStale = err != nil
	if t.isStale {
		return err
	}
	board := task.NewBoard(stored, t, time.Now)
	if t.board != nil {
		board.Work = t.board.Work
		board.Forge = t.board.Forge
	}
	t.board = board
	t.loadedAt = time.Now().UnixNano()
	t.changes++
	t.changedAt = map[string]int64{}
	return nil
}

// openRepo returns the project's repository. It may run git, so the loop must not call it.
func (t *tasks) openRepo(ctx context.Context) (*worktree.Repo, error) {
	t.openMu.Lock()
	defer t.openMu.Unlock()
	if repo := t.repo.Load(); repo != nil {
		return repo, nil
	}
	repo, err := worktree.Open(ctx, t.s.host.Project)
	if err != nil {
		return nil, err
	}
	err = worktree.KillOrphans(t.s.host.Project) // first, so that no git of this supervisor is mistaken for a stray
	repo.OnTeardownFailure = t.notifyTeardownFailure
	t.repo.Store(repo)
	return repo, err
}

// workdir returns where an agent runs: in the checkout of a task that it reviews, in its
// worktree, or where the team file says.
func (t *tasks) workdir(member types.AgentConfig) string {
	repo := t.repo.Load()
	if member.Reviewing && repo != nil {
		regex := t.s.config.Plugins[member.Plugin]
		commandLine := slices.Concat([]string{regex.Binary}, regex.Args, member.Command, member.Args)
		if dir, ok := repo.ReviewDir(member.Name, member.Workdir, commandLine); ok {
			return dir
		}
	}
	return t.s.prepared[member.Name].workdir
}

// beforeCommit moves the tasks on, and tells the router which agents they have reserved.
func (t *tasks) beforeCommit() {
	t.members = nil
	// While the team stops, its agents disappear one by one. The tasks wait for the next supervisor.
	if !t.isStale && !t.s.isStopping {
		t.board.Advance()
		t.saveRenamedBase()
	}
	t.teardowns.due = t.board.Teardowns()
	for _, a := range t.s.agents {
		t.s.router.Reserve(a.spec.Agent.Name, cmp.Or(t.board.ReservedReason(a.spec.Agent.Name), t.teardownReason(a.spec.Agent)))
	}
	t.members = nil
}

// moveReviewers restarts each agent whose review has begun or ended, in the folder that it now needs.
// It follows the stored tasks, so it runs after a commit.
func (t *tasks) moveReviewers() {
	for _, a := range t.s.agents {
		review := t.board.ReviewFolderTask(a.spec.Agent.Name)
		if review == a.review || a.isStopping {
			continue
		}
		if review == "" && (a.status.Draft || a.status.State == types.StateBusy) { // a person may be talking to it
			continue
		}
		a.runner.Forget() // an agent resumes a conversation only in the folder where it began
		a.review = review
		team := t.s.members()
		if position := slices.IndexFunc(team, named(a.spec.Agent.Name)); position >= 0 {
			t.s.ensureRunner(team, position)
		}
	}
}

// afterCommit starts the jobs that are due, and cancels those that no longer are.
// After a failed commit, it reloads the board instead.
func (t *tasks) afterCommit(commitErr error) {
	t.tearDownAllIfStopped()
	if commitErr != nil || t.isStale {
		if err := t.load(); err != nil {
			log.Print(err)
		}
		return
	}
	t.applyDenyAfter()
	t.updateBlocked()
	t.watchBase()
	t.startTeardowns()
	var due []task.Job
	if !t.s.isStopping {
		t.moveReviewers()
		due = t.board.Jobs()
	}
	for _, job := range t.running {
		if !slices.ContainsFunc(due, job.IsSameStep) {
			job.cancel()
		}
	}
	for _, job := range due {
		if _, isRunning := t.running[job.Resource]; !isRunning {
			t.startJob(job)
		}
	}
}

// watchBase starts the watcher that removes agents' commits from the base branches, even in the middle of a turn.
func (t *tasks) watchBase() {
	t.bases.Store(t.board.Bases())
	repo := t.repo.Load()
	if repo == nil || t.stopWatching != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.stopWatching = cancel
	bases := func() []string { return t.bases.Load().([]string) }
	t.jobs.Go(func() {
		repo.WatchBase(ctx, bases, func(notice string) {
			t.s.post(step{retry: true, stage: func() { t.s.notify(types.CauseTask, "", notice) }})
		})
	})
}

func (t *tasks) startJob(job task.Job) {
	ctx, cancel := context.WithCancel(context.Background())
	t.running[job.Resource] = runningJob{job, cancel}
	redactText := func(text string) string { return redact.Text(text, t.s.environ) }
	apply := func(result task.Result) step {
		return step{retry: true, stage: func() { t.board.Apply(result, redactText) }}
	}
	peer := t.peer(job.Node())
	ended := step{stage: func() { delete(t.running, job.Resource) }}
	t.jobs.Go(func() {
		defer cancel()
		repo, err := t.openRepo(ctx)
		if err != nil {
			log.Printf("a task cannot continue: %v", err)
			internal.Sleep(ctx, repoRetryDelay)
			t.s.post(ended)
			return
		}
		result := job.Do(ctx, repo, peer, func(result task.Result) { t.s.post(apply(result)) })
		t.s.post(apply(result), ended)
	})
}

// peer returns a node's peer. It returns nil for this machine, and if the team no longer has a hub.
func (t *tasks) peer(node string) task.Peer {
	if node == "" || t.s.hub == nil {
		return nil
	}
	return t.s.hub.Peer(node)
}

// close cancels the jobs and waits for them. Call it after the loop has ended.
func (t *tasks) close() {
	for _, job := range t.running {
		job.cancel()
	}
	if t.stopWatching != nil {
		t.stopWatching()
	}
	t.jobs.Wait()
}

func (t *tasks) version() string { return fmt.Sprint(t.loadedAt, "-", t.changes) }

// list returns the tasks that have changed since a version. If the version is not of this board, it returns all.
func (t *tasks) list(since string) api.TaskList {
	var loadedAt, changes int64
	_, err := fmt.Sscanf(since, "%d-%d", &loadedAt, &changes)
	list := api.TaskList{Tasks: []types.Task{}, Version: t.version(), Partial: err == nil && loadedAt == t.loadedAt}
	for task := range t.board.All() {
		if !list.Partial || t.changedAt[task.ID] > changes {
			list.Tasks = append(list.Tasks, t.public(task))
		}
	}
	return list
}

func (t *tasks) markChanged(id string) {
	t.changes++
	t.changedAt[id] = t.changes
}

// The methods below implement task.Team.

func (t *tasks) Members() []task.Member {
	if t.members != nil {
		return t.members
	}
	for _, a := range t.s.agents {
		name := a.spec.Agent.Name
		switch {
		case !a.isStopping:
			t.members = append(t.members, a.taskMember(t.s.router.Backlog(name)))
		case !t.s.isStopping && t.s.prepared[name] != nil: // a new runner follows, as after a move, so it keeps its tasks
			t.members = append(t.members, task.Member{AgentConfig: a.spec.Agent, IsWorking: true})
		}
	}
	return t.members
}

func (t *tasks) Send(from, to, text, thread string) (types.Message, error) {
	t.members = nil
	return t.s.router.SendFor(router.TaskMessage{From: from, To: to, Text: text, Thread: thread})
}

func (t *tasks) Prompt(from, to, text, thread string, isFresh bool) (types.Message, error) {
	t.members = nil
	return t.s.router.SendFor(router.TaskMessage{
		From: from, To: to, Text: text, Thread: thread, IsAwaited: true, StartsConversation: isFresh,
	})
}

func (t *tasks) EndedMessage(id string) (types.Message, bool) { return t.s.router.FinalMessage(id) }

func (t *tasks) CancelMessage(id string) { _, _ = t.s.router.Cancel(id) } // it may have ended just now

func (t *tasks) Restart(agent string) { t.s.router.Order(agent, router.Restart) }

func (t *tasks) HasTools(agent string) bool {
	a := t.s.find(agent)
	return a != nil && a.abilities.HasTools || pane.HasTools(t.s.host.Project, agent)
}

// Redact implements task.Team.
func (t *tasks) Redact(agent, text string) string {
	var member types.AgentConfig
	if a := t.s.find(agent); a != nil {
		member = a.spec.Agent
	}
	return local.Redact(text, member, t.s.environ)
}

func (t *tasks) Save(changed *store.Task) {
	t.markChanged(changed.ID)
	t.s.router.StageTask(changed)
}

func (t *tasks) Log(event types.Event) { t.s.router.Log(event) }
