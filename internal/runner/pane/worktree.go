package pane

import (
	"log"
	"strconv"

	"crux/internal/project"
)

// addPorts gives an agent that works in one of crux's worktrees the ports of that worktree.
func (r *Runner) addPorts(env map[string]string, workdir string) error {
	worktree := r.host.origin().WorktreeAround(workdir)
	if worktree == "" {
		return nil
	}
	port, err := r.host.origin().ClaimPorts(project.WorktreeName(worktree))
	env[project.PortVariable] = strconv.Itoa(port)
	return err
}

// ensureBaseline records the processes of an agent that has just started, before it gets its first message.
// What its commands add to them is ended with their task.
func (r *Runner) ensureBaseline() {
	if !r.spec.Agent.Worktree || !r.agent.HasStarted || r.process.pid == 0 || r.process.baselinePID == r.process.pid {
		return
	}
	r.process.baselinePID = r.process.pid
	name := r.spec.Agent.Name
	if _, ok := r.host.Project.Baseline(name); ok { // an adopted agent may be in the middle of a task
		return
	}
	if err := r.host.Project.SaveBaseline(name, r.process.pid, r.processMark()); err != nil {
		log.Printf("%s: what its next task starts may keep running until it is restarted: %v", name, err)
	}
}
