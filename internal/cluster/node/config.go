package node

import (
	"context"
	"errors"
	"log"
	"os"
	"strings"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/task/worktree"
)

// resumeConfig returns the config that a crashed node had applied, or else reads the team file.
func resumeConfig(p project.Project) (*config.Applied, error) {
	applied, err := config.RestoreApplied(p.State(config.NodeAppliedFile), string(p), pluginloader.Adapters())
	if applied != nil || err != nil {
		return applied, err
	}
	return loadConfig(p)
}

// loadConfig reads the node's own team file. A node need not have one.
func loadConfig(p project.Project) (*config.Applied, error) {
	path, err := config.Find(string(p))
	isOuterProject := err == nil && config.Root(path) != string(p)
	if isOuterProject || errors.Is(err, config.ErrNotFound) {
		return config.EmptyApplied(string(p))
	}
	if err != nil {
		return nil, err
	}
	return config.LoadApplied(path, pluginloader.Adapters())
}

// reloadConfig applies the whole team file if all is set. Otherwise it applies only the changes that cannot
// run a program, since agents can edit the file. A broken file changes nothing. The caller holds mu.
func (n *node) reloadConfig(all bool) {
	saved, err := loadConfig(n.project)
	switch {
	case err != nil:
		log.Print(err)
	case all:
		saved.Withheld = n.config.Withheld
		n.config = saved
		if err := worktree.NodeRepo(n.project).SetRoot(context.Background(), saved.Work); err != nil {
			log.Print(err)
		}
	default:
		var pending []string
		n.config, pending = n.config.WithLiveChanges(saved)
		if len(pending) > 0 {
			log.Printf("changes to the team file wait for `crux restart AGENT`: %s", strings.Join(pending, "; "))
		}
	}
	n.withholdToken(nil)
	if err := n.config.Save(n.project.State(config.NodeAppliedFile)); err != nil {
		log.Print(err)
	}
}

// releaseConfig lets the next start reread the team file. cause is why the node has stopped.
func (n *node) releaseConfig(cause error) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	file := n.project.State(config.NodeAppliedFile)
	if errors.Is(cause, proc.ErrTerminated) {
		return n.config.MarkTerminated(file)
	}
	return os.RemoveAll(file)
}

func (n *node) watchConfig(ctx context.Context) {
	n.mu.Lock()
	path := n.config.Path
	n.mu.Unlock()
	saves, err := config.Watch(ctx, path)
	if err != nil {
		log.Printf("%v; changes to the team file need `crux restart`", err)
		return
	}
	for range saves {
		n.mu.Lock()
		n.reloadConfig(false)
		for _, a := range n.agents {
			n.ensureRunner(a)
		}
		n.mu.Unlock()
	}
}
