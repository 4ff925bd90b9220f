package task

import (
	"crux/internal/project"
	"crux/internal/store"
)

// ReadStored returns a project's tasks from its store, for a command that finds no supervisor.
func ReadStored(p project.Project) (tasks []store.Task, err error) {
	err = store.Look(p.State(store.File), func(s *store.Store) error {
		stored, err := s.Tasks()
		for _, t := range stored {
			upgrade(t)
			tasks = append(tasks, *t)
		}
		return err
	})
	return tasks, err
}
