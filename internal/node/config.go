package node

import (
	"context"
	"errors"
	"log"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/worktree"
)

// loadConfig reads the node's own team file. A node needs none.
func loadConfig(p project.Project) (*config.Config, error) {
	path, err := config.Find(string(p))
	if errors.Is(err, config.ErrNotFound) || err == nil && config.Root(path) != string(p) {
		return config.Empty(string(p)), nil
	} else if err != nil {
		return nil, err
	}
	return config.Load(path, pluginloader.Adapters())
}

// reloadConfig applies all of the saved file, or only what cannot run a program:
// agents can edit it. A broken file changes nothing. The caller holds mu.
func (n *node) reloadConfig(all bool) {
	saved, err := loadConfig(n.project)
	if err != nil {
		log.Print(err)
	} else if n.config, _ = config.Live(n.config, saved); all {
		n.config = saved
		if err := worktree.OnNode(n.project).SetRoot(context.Background(), saved.Work); err != nil {
			log.Print(err)
		}
	}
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
			n.employ(a)
		}
		n.mu.Unlock()
	}
}
