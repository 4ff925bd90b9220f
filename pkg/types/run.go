package types

import "time"

// Run is what a task keeps of the `crux run` that it belongs to. Tasks share it, so it is replaced and never changed.
type Run struct {
	RunOptions
	// Root is the id of the plan's task that this one is, or during which an agent added this one.
	Root string `json:"root"`
	// Pass is 0 until --again has started the plan anew, and grows each time that it does.
	Pass int `json:"pass"`
	// IsUnseen is true from `crux run --again` until a command has shown the outcome.
	IsUnseen bool `json:"unseen,omitempty"`
}

// RunOptions are the options that outlast a `crux run`.
type RunOptions struct {
	// File is the absolute path of the plan or the checklist. It is "" for the issues with the label Issues.
	File   string `json:"file"`
	Issues string `json:"issues,omitempty"`
	// To is the role or the agent for the tasks that name none, or "".
	To string `json:"to,omitempty"`
	// Until is the time after which no new turn starts; zero for none.
	Until time.Time `json:"until,omitzero"`
	// DenyAfter is how long a request may wait in one of the run's turns; 0 leaves that to each agent's key.
	DenyAfter time.Duration `json:"deny_after_ns,omitempty"`
}

// Command returns the command that runs the same tasks, with no limits.
func (o RunOptions) Command() string {
	command := "crux run " + ShellWord(o.File)
	if o.Issues != "" {
		command = "crux run --issues " + ShellWord(o.Issues)
	}
	if o.To != "" {
		command += " --to " + ShellWord(o.To)
	}
	return command
}

// IsOver reports whether the time of --until has come.
func (o RunOptions) IsOver(now time.Time) bool { return !o.Until.IsZero() && !now.Before(o.Until) }

// WaitsForRun reports whether the task does nothing more until another `crux run`, as its deadline has passed.
func (t Task) WaitsForRun() bool { return t.WaitsFor != nil && t.WaitsFor.Cause == WaitDeadline }
