package proc

// Activity is what the programs in a terminal's foreground are waiting for.
type Activity string

// The activities, from the weakest sign of a wait for input to the strongest.
const (
	// Working means that none of them waits for the terminal.
	Working Activity = "working"
	// Unknown means that the system does not say.
	Unknown Activity = "unknown"
	// Listening means that one waits for the terminal, but also for a timer that is
	// soon due, a connection or a child.
	Listening Activity = "listening"
	// Reading means that one waits for the terminal, and for nothing that is soon due.
	Reading Activity = "reading"
)

// Foreground is the process group that a terminal's keys go to.
type Foreground struct {
	// Group is 0 if it is not known.
	Group    int
	Activity Activity
	// HasTimer means that the group's event loop has a timer, however far off.
	HasTimer bool
}

// ReadForeground inspects the foreground group of the terminal at path. pid is a process
// on that terminal, and terminal is its current mode.
func ReadForeground(pid int, path string, terminal Terminal) Foreground {
	foreground := Foreground{Group: foregroundGroup(pid), Activity: Unknown}
	if foreground.Group > 0 {
		foreground.Activity, foreground.HasTimer = activity(foreground.Group, path, terminal)
	}
	if foreground.Activity == Unknown && terminal.IsLineEditing {
		foreground.Activity = Reading
	}
	if foreground.Activity == Reading && terminal.HasUnreadInput {
		foreground.Activity = Working // it is about to wake
	}
	return foreground
}
