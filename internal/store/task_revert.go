package store

import "time"

// Revert is what a task that reverts others keeps of its request.
type Revert struct {
	// WithDependents is the flag --dependents.
	WithDependents bool `json:"Dependents,omitempty"`
	// Commits has, by id, the commit of each task that it takes out. That is "" for one whose work is all in its parts.
	Commits map[string]string `json:"Commits,omitempty"`
	// Files are those that the inverse changes or conflicts in, from the project's folder.
	Files []string `json:"Files,omitempty"`
}

// MergedRevert is a revert that has landed. Head is its commit that passed the gates.
type MergedRevert struct {
	ID      string    `json:"ID"`
	Commit  string    `json:"Commit"`
	Head    string    `json:"Head"`
	Created time.Time `json:"Created"`
}
