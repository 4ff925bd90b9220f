package proc

import "golang.org/x/sys/unix"

// Terminal is how a program has set up its terminal.
type Terminal struct {
	// LineLimit is the longest line, in bytes, that the kernel will pass on whole.
	// It is 0 for a program that edits lines itself, and then has no such limit.
	LineLimit int
	// IsEchoOff means that nothing typed will show, as at a password prompt.
	IsEchoOff bool
	// HasUnreadInput means that there is input which the program has not read yet.
	HasUnreadInput bool
	// IsLineEditing is the mode that line editors such as readline keep only while they
	// read: keys come one by one, and Ctrl-C is still a signal.
	IsLineEditing bool
	// CanReprint means that Ctrl-R makes the kernel print the line typed so far.
	CanReprint bool
}

// ReadTerminal inspects a terminal device without reading from it.
func ReadTerminal(path string) (Terminal, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return Terminal{}, err
	}
	defer unix.Close(fd)
	mode, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return Terminal{}, err
	}
	unread, err := unix.IoctlGetInt(fd, countUnread)
	terminal := Terminal{HasUnreadInput: unread > 0}
	if mode.Lflag&unix.ICANON != 0 {
		terminal.LineLimit = canonicalLimit
		terminal.IsEchoOff = mode.Lflag&unix.ECHO == 0
		terminal.CanReprint = !terminal.IsEchoOff && mode.Lflag&unix.IEXTEN != 0
	} else {
		terminal.IsLineEditing = mode.Lflag&unix.ISIG != 0
	}
	return terminal, err
}
