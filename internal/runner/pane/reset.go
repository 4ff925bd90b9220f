package pane

import (
	"errors"
	"os"
	"path/filepath"

	"crux/internal/project"
)

// agentDirs returns the state folder of each agent that has ever run in a project.
func agentDirs(p project.Project) (folders []string) {
	entries, _ := os.ReadDir(p.State("agents")) // none before the first start
	for _, entry := range entries {
		folders = append(folders, p.State("agents", entry.Name()))
	}
	return folders
}

// CountConversations counts the agents whose journals name a conversation to resume.
func CountConversations(p project.Project) (count int) {
	for _, folder := range agentDirs(p) {
		dir, err := os.OpenRoot(folder)
		if err != nil {
			continue
		}
		_, kept, err := openJournal(dir)
		_ = dir.Close() // it was only read
		if err == nil && kept.Session != "" && !kept.IsSessionUnused {
			count++
		}
	}
	return count
}

// ForgetAgents removes all that runners have saved, except the connectors' home folders, which hold sign-ins.
func ForgetAgents(p project.Project) (err error) {
	home := filepath.Base(p.ConnectorHome(""))
	for _, folder := range agentDirs(p) {
		entries, readErr := os.ReadDir(folder)
		err = errors.Join(err, readErr)
		for _, entry := range entries {
			if entry.Name() != home {
				err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
			}
		}
	}
	return err
}
