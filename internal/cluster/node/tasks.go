package node

import (
	"context"
	"errors"
	"log"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/runner"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// errMakingWorktree means that ensureRunner is called again once the agent has its worktree.
var errMakingWorktree = errors.New("its worktree is being set up")

func (n *node) serveTasks(l *transport.Link) {
	if err := worktree.KillOrphans(n.project); err != nil {
		log.Print(err)
	}
	warnings, err := worktree.NodeRepo(n.project).Relocate(context.Background(), n.config.Work)
	if err := errors.Join(append(warnings, err)...); err != nil {
		log.Print(err)
	}
	n.workspace = workspace{project: n.project, link: l, nodeRules: func() config.Work {
		n.mu.Lock()
		defer n.mu.Unlock()
		return n.config.Work
	}}
	n.workspace.onTeardownFailure = n.notifyTeardownFailure
	n.workspace.serve()
}

// notifyTeardownFailure tells the hub too, unless the agent has left the node.
func (n *node) notifyTeardownFailure(failure worktree.TeardownFailure) {
	log.Print(types.StripControls(failure.String()))
	n.mu.Lock()
	defer n.mu.Unlock()
	if a := n.agents[failure.Agent]; a != nil {
		n.emit(a, runner.Notice{Cause: types.CauseOther, Text: failure.String()})
	}
}

// tearDownAfter tears down the worktree of an agent that has stopped for good, as at `crux down` on the hub.
// The caller holds mu.
func (n *node) tearDownAfter(agent string) {
	if n.isStopping { // serve tears down all worktrees, once it has cancelled the hub's calls
		return
	}
	n.runners.Go(func() {
		if _, err := n.workspace.tearDown(context.Background(), transport.Step{Agent: agent}); err != nil {
			log.Print(err)
		}
	})
}

// ensureWorktree returns the folder in its worktree where an agent runs. It makes a missing worktree
// in the background, because the caller holds mu and the hub may have a whole history to send.
func (n *node) ensureWorktree(member types.AgentConfig) (string, error) {
	a := n.agents[member.Name]
	if dir, ok := worktree.ReviewDirOnNode(n.project, member.Name, member.Workdir); ok && member.Reviewing {
		return dir, nil
	}
	if dir, ok := worktree.ReadyWorkdirOnNode(n.project, member.Name, member.Workdir); ok {
		return dir, nil
	}
	if err := a.worktreeErr; err != nil {
		a.worktreeErr = nil // the next call tries again
		return "", err
	}
	if !a.isMakingWorktree {
		a.isMakingWorktree = true
		go n.makeWorktree(a, member)
	}
	return "", errMakingWorktree
}

func (n *node) makeWorktree(a *agent, member types.AgentConfig) {
	err := n.workspace.makeWorktree(context.Background(), member)
	if errors.Is(err, transport.ErrDown) { // ensureRunner tries again, below or in the next term
		err = nil
		transport.WaitToRetry(context.Background())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	a.isMakingWorktree = false
	a.worktreeErr = err
	if !a.isRemoved && n.currentTerm() != "" {
		n.ensureRunner(a)
	}
}
