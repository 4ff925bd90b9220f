//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"crux/e2e/fakeagent/coder"
	"crux/internal/project"
	"crux/pkg/types"
)

var nightTasks = flag.Int("tasks", 0, "how many tasks the plan of TestSoakNight has")

// smallestNight is the number of tasks that leaves room for each fault.
const smallestNight = 30

// A night's minutes are seconds here.
const (
	soakStallTimeout = 4 * time.Second
	soakHandOver     = 5 * time.Second
)

// taskFaults are the scripts of the tasks that meet a fault. A night has each at least once.
var taskFaults = []coder.Task{
	{Faults: []coder.Fault{coder.Hang}},
	{Faults: []coder.Fault{coder.DeafHang}},
	{Faults: []coder.Fault{coder.Hang, coder.Hang, coder.Hang}},
	{Faults: []coder.Fault{coder.Crash}},
	{Faults: []coder.Fault{coder.Crash, coder.Hang}},
	{Faults: []coder.Fault{coder.TooLong}},
	{Faults: []coder.Fault{coder.Limit}, Limit: soakHandOver / 2},
	{Faults: []coder.Fault{coder.Limit, coder.Crash}, Limit: 3 * soakHandOver},
	{LeavesServer: true},
}

// nightBlows are the faults that strike from outside, with the number of tasks to each time that one does.
var nightBlows = []nightBlow{
	{"kill the supervisor", 25, (*night).crashSupervisor}, // at nine in a minute, it would rightly stay down
	{"kill tmux", 100, (*night).crashTmux},
	{"restart the machine", 60, (*night).restartMachine},
	{"push a broken commit", 100, (*night).breakBase},
	{"stop the tests' database", 200, (*night).stopDatabase},
}

type nightBlow struct {
	name   string
	every  int
	strike func(*night)
}

// TestSoakNight runs a long plan under faults, and lets git and the agents' journal judge.
func TestSoakNight(t *testing.T) {
	if *nightTasks < smallestNight {
		t.Skipf("`make soak` runs this, with -tasks of %d or more", smallestNight)
	}
	t.Parallel()
	seed := cmp.Or(*soakSeed, rand.Uint64())
	t.Logf("-tasks %d -seed %d", *nightTasks, seed)
	random := rand.New(rand.NewPCG(seed, 1))
	n := newNight(t)
	n.script.Pace = 150 * time.Millisecond // so that a kill often falls within a turn
	n.drawPlan(random, *nightTasks)
	n.drawGateRuns(random)
	config := fmt.Sprintf("tasks: {hand_over_after: %s, parallel_merges: 3}\nagents:", soakHandOver)
	for _, account := range []string{"one", "two", "three"} {
		config += fmt.Sprintf("\n  pane-%s: %s", account, n.paneCoder(account, soakStallTimeout))
		config += fmt.Sprintf("\n  acp-%s: %s", account, n.acpCoder(account, soakStallTimeout))
	}
	n.begin(config)

	blows := drawBlows(random, *nightTasks)
	for i, blow := range blows {
		moment := *nightTasks * (i + 1) / (len(blows) + 2)
		if !n.watch("the moment to "+blow.name, func(tasks []types.Task) bool { return countMerged(tasks) >= moment }) {
			t.Errorf("`crux run` has exited before the test could %s", blow.name)
			break
		}
		// This picks the moment within a task's steps; nothing depends on which it is.
		<-time.After(time.Duration(random.IntN(500)) * time.Millisecond)
		t.Logf("%s, after %d tasks: %s", time.Now().Format("15:04:05.000"), moment, blow.name)
		blow.strike(n)
	}
	n.end()
	n.eventually("the servers that gates and tasks left to end", func() bool { return n.leftServers() == nil })
	n.crux("down")
	n.eventually("the team's processes to end", func() bool { return n.ownProcesses() == nil })
}

// drawPlan adds tasks that each come after up to two recent ones. A quarter of them meet a fault.
func (n *night) drawPlan(random *rand.Rand, size int) {
	tasks := make([]coder.Task, size)
	ids := numbered("m%03d", size)
	places := random.Perm(size)
	take := func() int {
		place := places[0]
		places = places[1:]
		return place
	}
	for i := range max(size/4, len(taskFaults)) {
		tasks[take()] = taskFaults[i%len(taskFaults)]
	}
	tasks[take()] = coder.Task{Faults: []coder.Fault{coder.Limit}, Limit: 3 * time.Hour}
	for range max(size/25, 1) {
		i := take()
		tasks[i].Parts = []string{ids[i] + "a", ids[i] + "b"}
	}
	// Neighbours are worked on at the same time, so those that share a list often conflict.
	for i := 0; i+1 < size; i += 5 + random.IntN(10) {
		if tasks[i].Parts == nil && tasks[i+1].Parts == nil {
			tasks[i].List = ids[i]
			tasks[i+1].List = ids[i]
		}
	}
	for i, task := range tasks {
		var after []string
		for range random.IntN(3) {
			if earlier := i - 2 - random.IntN(20); earlier >= 0 && !slices.Contains(after, ids[earlier]) {
				after = append(after, ids[earlier])
			}
		}
		n.add(ids[i], task, after...)
	}
}

func (n *night) drawGateRuns(random *rand.Rand) {
	deck := slices.Concat(slices.Repeat([]coder.GateRun{coder.Sound}, 17), []coder.GateRun{coder.Flaky, coder.Flaky, coder.Leaky})
	for range 1000 {
		n.script.GateRuns = append(n.script.GateRuns, deck[random.IntN(len(deck))])
	}
}

func drawBlows(random *rand.Rand, tasks int) (blows []nightBlow) {
	for _, blow := range nightBlows {
		blows = append(blows, slices.Repeat([]nightBlow{blow}, max(tasks/blow.every, 1))...)
	}
	random.Shuffle(len(blows), func(i, j int) { blows[i], blows[j] = blows[j], blows[i] })
	return blows
}

func (n *night) crashTmux() { n.kill(n.atoi(n.tmux("display", "-p", "#{pid}"))) }

// restartMachine kills all of the night's processes at once, empties its part of /tmp, and runs the plan again.
func (n *night) restartMachine() {
	// They are stopped first, so that none sees another die.
	var stopped []int
	for running := n.ownProcesses(); !slices.Equal(running, stopped); running = n.ownProcesses() {
		signalAll(running, syscall.SIGSTOP)
		stopped = running
	}
	n.eventually("every process to end", func() bool {
		left := n.ownProcesses()
		signalAll(left, syscall.SIGKILL)
		return left == nil
	})
	<-n.exited
	must(n, os.RemoveAll(project.Project(n.root).Runtime()))
	n.startRun()
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended since
	}
}

// breakBase has a teammate commit a broken test, and mend it once a task waits for that.
func (n *night) breakBase() {
	n.commitAsTeammate("mkdir -p " + coder.Source + "; touch " + coder.Broken)
	n.awaitRedBase()
	n.commitAsTeammate("rm " + coder.Broken)
}

// stopDatabase makes the base fail for a while, and pass again with no commit.
func (n *night) stopDatabase() {
	outage := filepath.Join(n.logs, coder.Outage)
	n.write(outage, "")
	n.awaitRedBase()
	must(n, os.Remove(outage))
	n.watch("the tasks to go on", func(tasks []types.Task) bool { return !slices.ContainsFunc(tasks, waitsForRedBase) })
}

func waitsForRedBase(task types.Task) bool {
	return task.WaitsFor != nil && task.WaitsFor.Cause == types.WaitRedBase
}

func (n *night) awaitRedBase() {
	n.redBases++
	if !n.watch("a red base", func(tasks []types.Task) bool { return slices.ContainsFunc(tasks, waitsForRedBase) }) {
		n.Error("`crux run` has exited while the base was red")
	}
	<-time.After(3 * time.Second) // so that more tasks meet it
}

// commitAsTeammate commits in the checkout. Two gits there at once would be no fault of crux's,
// so the supervisor is stopped meanwhile, and its own git has ended.
func (n *night) commitAsTeammate(script string) {
	supervisor := n.status().Supervisor.PID
	must(n, syscall.Kill(supervisor, syscall.SIGSTOP))
	defer signalAll([]int{supervisor}, syscall.SIGCONT)
	isMerging := func(pid int) bool { return bytes.Contains(readProc(pid, "cmdline"), []byte("\x00--ff-only\x00")) }
	n.eventually("crux's merge to end", func() bool { return !slices.ContainsFunc(n.ownProcesses(), isMerging) })
	n.shell(script+`; git add -A; git commit -qm "Change a test" --author "$1 <sam@example.com>"`, teammate)
}

// ownProcesses lists all that the night has started. Each has the test's own folder in its
// environment, its arguments or its working folder.
func (n *night) ownProcesses() (pids []int) {
	folder := filepath.Dir(n.root) + "/"
	entries, err := os.ReadDir("/proc")
	must(n, err)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		workdir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)) // none for a process that has ended
		if strings.Contains(string(readProc(pid, "environ"))+string(readProc(pid, "cmdline"))+workdir, folder) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// readProc returns nothing for a process that has ended.
func readProc(pid int, name string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return data
}

// leftServers returns the journal's entries for the servers that still run.
func (n *night) leftServers() (left []coder.Entry) {
	running := n.ownProcesses()
	for _, entry := range n.dir.Journal() {
		if entry.Kind == coder.Spawned && slices.Contains(running, n.atoi(entry.Text)) {
			left = append(left, entry)
		}
	}
	return left
}
