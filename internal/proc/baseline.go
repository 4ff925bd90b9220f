package proc

import (
	"maps"
	"slices"
	"strings"
	"syscall"
)

// ServiceVariable is set for a program that crux runs as a part of an agent, such as its browser.
// TerminateAdded spares it, with its descendants.
const ServiceVariable = "CRUX_SERVICE"

// Baseline is the processes that an agent had at one moment. It tells the agent from what its commands
// have left running since.
type Baseline struct {
	// Root and Mark are the agent's Family.
	Root int    `json:"Root"`
	Mark string `json:"Mark"`
	// Started has the start time of each process, by its id.
	Started map[int]int64 `json:"Started"`
}

// TakeBaseline records the processes that an agent has now.
func TakeBaseline(root int, mark string) (Baseline, error) {
	b := Baseline{Root: root, Mark: mark, Started: map[int]int64{}}
	_, err := b.family().members(b.Started)
	return b, err
}

func (b Baseline) family() Family { return Family{Root: b.Root, Mark: b.Mark} }

func (b Baseline) has(p process) bool {
	started, found := b.Started[p.pid]
	return found && started == p.started
}

// IsCurrent reports whether the agent's process is still the one of the baseline.
func (b Baseline) IsCurrent() bool {
	root, _ := processes(func(pid int) bool { return pid == b.Root })
	return slices.ContainsFunc(root, b.has)
}

// TerminateAdded ends what the agent's commands have started since the baseline. It ends nothing once
// the agent has been replaced, since that has ended all of its processes.
func (b Baseline) TerminateAdded() error {
	known := map[int]int64{}
	maps.Copy(known, b.Started)
	return terminate(func() ([]int, error) {
		members, err := b.family().processes(known)
		if err != nil || !b.IsCurrent() { // in this order, so that no process of a newer launch is listed
			return nil, err
		}
		return b.added(members), nil
	})
}

// added returns the members of the family that are no part of the agent.
func (b Baseline) added(members []process) (pids []int) {
	byID := map[int]process{}
	for _, p := range members {
		byID[p.pid] = p
	}
	var isAgents func(p process) bool
	isAgents = func(p process) bool {
		if b.has(p) || envValues(p.pid, ServiceVariable) != nil {
			return true
		}
		parent, hasParent := byID[p.parent]
		return hasParent && isAgents(parent) && (isHelper(p, parent) || isInService(parent, byID))
	}
	for _, p := range members {
		if !isAgents(p) {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

// isInService reports whether a process or one of its ancestors has ServiceVariable. A browser's
// children overwrite their environment.
func isInService(p process, byID map[int]process) bool {
	parent, hasParent := byID[p.parent]
	return envValues(p.pid, ServiceVariable) != nil || hasParent && isInService(parent, byID)
}

// isHelper reports whether a process is a part of its parent, and not a command that the parent has run.
// A helper either has the terminal, or talks with its parent through pipes, as MCP and language servers do.
// Agents give each command a session of its own. crux does that for a connector's programs, with a new mark.
func isHelper(p, parent process) bool {
	input := openPath(p.pid, 0)
	if p.session == parent.session && isTerminalPath(input) {
		return isInForeground(p.pid)
	}
	hasPipes := !isFilePath(input) && !isFilePath(openPath(p.pid, 1))
	return hasPipes && (p.session == parent.session || hasOwnMark(p, parent))
}

func hasOwnMark(p, parent process) bool {
	own := envValues(p.pid, MarkVariable)
	parents := envValues(parent.pid, MarkVariable)
	return len(own) > 0 && len(parents) > 0 && own[0] != parents[0]
}

// isFilePath is false for what openPath returns for a pipe or a socket.
func isFilePath(path string) bool { return strings.HasPrefix(path, "/") }

func isTerminalPath(path string) bool {
	return strings.HasPrefix(path, "/dev/pts/") || strings.HasPrefix(path, "/dev/tty")
}

func isInForeground(pid int) bool {
	group, err := syscall.Getpgid(pid)
	return err == nil && group == foregroundGroup(pid)
}
