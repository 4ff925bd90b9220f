//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"crux/internal/project"
)

type fault string

const (
	killSupervisor fault = "kill supervisor"
	killTmux       fault = "kill tmux"
	killHost       fault = "kill host"
	killBrowser    fault = "kill browser"
	killACP        fault = "kill ACP agent"
	killPane       fault = "kill pane agent"
	stopTmux       fault = "stop tmux"
	fillDisk       fault = "fill disk"
	breakConfig    fault = "break config"
)

// turnFaults holds the faults that befall one kind of agent. Each sends scripts with
// postScript, or strikes from outside and adds its agent to the blow's killed. It is also
// named in stages, no later than the stage of the processes that it ends.
var turnFaults = map[fault]func(*soak, *blow) (mend func()){
	crashACP:   crashesAfterALog,
	garbleACP:  garbles,
	exhaustACP: stopsEarly,

	divertTab:    divertsTheTab,
	crowdPage:    crowdsThePage,
	disturbReply: disturbsTheReply,
	overfillPage: overfillsThePage,
}

// stages holds the faults by what they end. Each quarter of a run drops one more
// stage, so that every kind of process gets a long life in which to leak.
var stages = [][]fault{
	{killSupervisor},
	{killTmux, killHost},
	{killBrowser, crowdPage, killACP, crashACP},
	{killPane, stopTmux, fillDisk, breakConfig, garbleACP, exhaustACP, divertTab, disturbReply, overfillPage},
}

type round struct {
	// faults are struck and mended in their order.
	faults []fault
	// linger is how long the outage goes on once the senders have met it.
	linger time.Duration
	// spares is the number of stages that strike no more.
	spares int
}

func (r round) String() string { return fmt.Sprintf("%q for %s", r.faults, r.linger) }

// planRounds gives a short run each fault once. A long one also has two at a time, and long outages.
func (s *soak) planRounds() (rounds []round) {
	for spares, stage := range stages {
		for _, f := range stage {
			rounds = append(rounds, round{faults: []fault{f}, spares: spares})
		}
		for range (*soakMessages/roundSize - len(slices.Concat(stages...))) / len(stages) {
			rounds = append(rounds, s.drawRound(spares))
		}
	}
	return rounds
}

func (s *soak) drawRound(spares int) round {
	deck := slices.Concat(stages[spares:]...)
	r := round{faults: []fault{deck[s.random.IntN(len(deck))]}, spares: spares}
	// Two kills of one agent could fail three turns in a row, which holds its queue.
	outages := []fault{stopTmux, breakConfig}
	if s.disk.real {
		outages = append(outages, fillDisk) // a limit would pass to the processes that are started meanwhile
	}
	if outage := outages[s.random.IntN(len(outages))]; s.random.IntN(2) == 0 && outage != r.faults[0] {
		r.faults = slices.Insert(r.faults, 0, outage)
	}
	if r.faults[len(r.faults)-1] == breakConfig {
		slices.Reverse(r.faults) // a save needs room
	}
	if spares == 0 && s.random.IntN(2) == 0 && !slices.Contains(r.faults, killSupervisor) {
		r.faults = append(r.faults, killSupervisor)
	}
	switch chance := s.random.IntN(20); {
	case chance == 0 && !slices.Contains(r.faults, killSupervisor): // after so long, a new supervisor leaves a paste to a person
		r.linger = 17 * time.Second // beyond the time that a paste has to show
	case chance < 4:
		r.linger = 5 * time.Second // beyond the time that makes a crash loop
	}
	return r
}

// blow is a fault as the judge knows it.
type blow struct {
	fault
	// killed names the agents that it ended, or whose turn it may have spoiled.
	killed []string
	// open holds the messages that had not ended by then, and next is the number of the first that was sent later.
	open []*letter
	next int
}

// strike causes a fault, and returns what mends it.
func (s *soak) strike(f fault, victims processes) (mend func()) {
	b := blow{fault: f, next: len(s.letters)}
	b.open = slices.DeleteFunc(slices.Clone(s.letters), func(l *letter) bool { return l.end.Load() != nil })
	kill := func(depth int, among ...string) {
		b.killed = []string{among[s.random.IntN(len(among))]}
		s.kill(victims.agents[b.killed[0]][depth])
	}
	mend = func() {}
	switch f {
	case killSupervisor:
		s.kill(victims.supervisor)
		mend = func() { s.try("up", "--watch") } // it fails if it sees a killed agent before its restart
	case killTmux:
		b.killed = soakAgents
		s.kill(victims.tmux)
	case killHost:
		kill(s.random.IntN(2), "acp", "web")
	case killBrowser:
		kill(2, "web")
	case killACP:
		kill(2, "acp")
	case killPane:
		kill(0, "a", "b", "c")
	case stopTmux:
		must(s, syscall.Kill(victims.tmux, syscall.SIGSTOP))
		mend = func() { _ = syscall.Kill(victims.tmux, syscall.SIGCONT) } // it may have been killed since
	case fillDisk:
		mend = s.fillDisk(victims.supervisor)
	case breakConfig:
		mend = s.breakConfig()
	default:
		mend = turnFaults[f](s, &b)
	}
	s.blows = append(s.blows, b)
	return mend
}

// breakConfig leaves what a slip or an editor's unfinished save does.
func (s *soak) breakConfig() (mend func()) {
	path := filepath.Join(s.root, ".crux", "config.yaml")
	good := s.readFile(path)
	cutShort, _, _ := strings.Cut(good, "role")
	broken := []string{cutShort, strings.Replace(good, "plugin", "plugn", 1), "\x00\xff"}[s.random.IntN(3)]
	// A save needs room, and so the good file is put by before a full disk can follow.
	spare := project.Project(s.root).State("good.yaml")
	s.write(spare, good)
	s.write(path, broken)
	s.eventually("the broken file to be noticed", func() bool {
		return strings.Contains(strings.Join(s.status().Problems, ""), "config.yaml")
	})
	return func() { must(s, os.Rename(spare, path)) }
}

// processes holds the ids of the team's. Each agent has a line of descent: a pane
// agent alone, or a connector's host, the process of its script, and its agent.
type processes struct {
	supervisor, tmux int
	agents           map[string][]int
}

func (s *soak) processes() processes {
	status := s.status()
	found := processes{supervisor: status.Supervisor.PID, tmux: s.atoi(s.tmux("display", "-p", "#{pid}")), agents: map[string][]int{}}
	eldest := func(parent int) int { return s.atoi(s.start("", "pgrep", "-oP", fmt.Sprint(parent))().out) }
	for _, agent := range status.Agents {
		line := []int{agent.PID}
		if s.readFile(fmt.Sprintf("/proc/%d/comm", agent.PID)) == "sh\n" { // as under tmux 3.2
			line[0] = eldest(agent.PID)
		}
		for agent.Plugin != "fake" && len(line) < 3 {
			line = append(line, eldest(line[len(line)-1]))
		}
		found.agents[agent.Name] = line
	}
	return found
}
