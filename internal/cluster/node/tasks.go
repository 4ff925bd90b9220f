package node

import (
	"context"
	"errors"
	"log"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// errProviding means that an agent is employed again once it has its worktree.
var errProviding = errors.New("its worktree is being set up")

func (n *node) serveTasks(l *transport.Link) {
	if err := worktree.EndStrays(n.project); err != nil {
		log.Print(err)
	}
	warnings, err := worktree.OnNode(n.project).Relocate(context.Background(), n.config.Work)
	if err := errors.Join(append(warnings, err)...); err != nil {
		log.Print(err)
	}
	n.bench = bench{project: n.project, link: l, own: func() config.Work {
		n.mu.Lock()
		defer n.mu.Unlock()
		return n.config.Work
	}}
	n.bench.serve()
}

// workdir returns where in its worktree an agent runs. The caller holds mu, so a
// worktree is made apart from it: the hub may have a whole history to send.
func (n *node) workdir(member types.AgentConfig) (string, error) {
	a := n.agents[member.Name]
	if dir, ok := worktree.ReviewDirOnNode(n.project, member.Name, member.Workdir); ok && member.Reviewing {
		return dir, nil
	}
	if dir, ok := worktree.Provided(n.project, member.Name, member.Workdir); ok {
		return dir, nil
	}
	if err := a.unprovided; err != nil {
		a.unprovided = nil // the next time, it is tried again
		return "", err
	}
	if !a.providing {
		a.providing = true
		go n.provide(a, member)
	}
	return "", errProviding
}

func (n *node) provide(a *agent, member types.AgentConfig) {
	err := n.bench.provide(context.Background(), member)
	if errors.Is(err, transport.ErrDown) { // it is tried again, now or in the next term
		err = nil
		transport.Rest(context.Background())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	a.providing = false
	a.unprovided = err
	if !a.leaving && n.current() != "" {
		n.employ(a)
	}
}
