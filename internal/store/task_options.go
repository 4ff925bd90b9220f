package store

// Options is what a task keeps about its title, priority, base, check and files. It outlasts a new start.
type Options struct {
	// Planned is what its plan said last. Only what differs from that replaces a later edit.
	Planned PlannedOptions `json:"Planned,omitzero"`
	// HasOwnBase means that its base was named for it, and is not just the team's.
	HasOwnBase bool `json:"OwnBase,omitempty"`
	// IsCheckConfined means that an agent with a sandbox wrote its check.
	IsCheckConfined bool `json:"CheckConfined,omitempty"`
	// OuterFiles has the files of each task that it is a part of.
	OuterFiles [][]string `json:"OuterFiles,omitempty"`
}

// PlannedOptions are the options of a types.PlannedTask.
type PlannedOptions struct {
	Title    string   `json:"Title,omitempty"`
	Priority int      `json:"Priority,omitempty"`
	Base     string   `json:"Base,omitempty"`
	Check    string   `json:"Check,omitempty"`
	Files    []string `json:"Files,omitempty"`
}
