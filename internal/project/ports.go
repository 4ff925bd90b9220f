package project

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"crux/internal/fileutil"
	"crux/internal/proc"
)

// Each worktree has a block of ports. Its record, a file in the project's state, holds the first of them.
// A folder that all of the user's projects share has a claim for each block: a link to that record. A claim
// counts only while its record names the block, so a deleted project holds no ports.

// PortVariable passes the first of a worktree's ports to the programs that run in it.
const PortVariable = "CRUX_PORT"

const (
	portsPerBlock = 10
	// firstPort is above the usual ports of dev servers and databases, and above all that browsers refuse.
	firstPort = 10100
	lastPort  = 65535
)

func (p Project) portRecord(worktree string) string { return p.State("ports", worktree) }

// ClaimPorts returns the first of a worktree's ten ports. The worktree keeps them until ReleasePorts,
// unless they are another's: the original's, in a copy of a project.
func (p Project) ClaimPorts(worktree string) (int, error) {
	// The folder is beside those of the sockets, so it too is the same for all of the user's shells.
	dir := filepath.Join(runtimeBase(), "ports")
	if err := errors.Join(p.PrepareState(), makePrivate(runtimeBase(), dir, p.State("ports"))); err != nil {
		return 0, err
	}
	port, err := portClaims(dir).claim(p.portRecord(worktree), portBlocks(proc.EphemeralPorts()))
	if err != nil {
		return 0, fmt.Errorf("choose the ports of the worktree %s: %w", worktree, err)
	}
	return port, nil
}

// ReleasePorts frees the ports of a worktree that is removed.
func (p Project) ReleasePorts(worktree string) error { return os.RemoveAll(p.portRecord(worktree)) }

// portBlocks lists the first port of each block outside the ephemeral range. If a machine is tuned so
// that there is none, it lists them all.
func portBlocks(firstEphemeral, lastEphemeral int) []int {
	var all, outside []int
	for port := firstPort; port+portsPerBlock-1 <= lastPort; port += portsPerBlock {
		all = append(all, port)
		if port+portsPerBlock <= firstEphemeral || port > lastEphemeral {
			outside = append(outside, port)
		}
	}
	if outside == nil {
		return all
	}
	return outside
}

// portClaims is the folder of the claims.
type portClaims string

// claim returns the block that a record names, or else gives it one of blocks.
func (c portClaims) claim(record string, blocks []int) (int, error) {
	dir, err := os.Open(string(c))
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return 0, err
	}
	port := readPort(record)
	switch {
	case port != 0 && fileutil.SameFile(c.path(port), record):
		return port, nil
	case port != 0 && !c.isClaimed(port): // the project has moved, or /tmp was emptied
		return port, c.link(port, record)
	}
	// Each record starts its search elsewhere, so it seldom takes a block whose claim was lost with /tmp.
	start := int(crc32.ChecksumIEEE([]byte(record)) % uint32(len(blocks)))
	for _, port := range slices.Concat(blocks[start:], blocks[:start]) {
		if c.isClaimed(port) || isBlockInUse(port) {
			continue
		}
		if err := fileutil.Replace(record, []byte(strconv.Itoa(port)), 0o600); err != nil {
			return 0, err
		}
		return port, c.link(port, record)
	}
	return 0, errors.New("all are taken; `crux clean` frees those of a project's unused worktrees")
}

func (c portClaims) path(port int) string { return filepath.Join(string(c), strconv.Itoa(port)) }

func (c portClaims) isClaimed(port int) bool { return readPort(c.path(port)) == port }

func (c portClaims) link(port int, record string) error {
	return errors.Join(os.RemoveAll(c.path(port)), os.Symlink(record, c.path(port)))
}

// readPort returns the port in a record, or 0.
func readPort(record string) int {
	text, _ := fileutil.ReadSettings(record)
	port, err := strconv.Atoi(string(text))
	if err != nil || port < firstPort || port > lastPort {
		return 0
	}
	return port
}

func isBlockInUse(first int) bool {
	for port := first; port < first+portsPerBlock; port++ {
		if proc.IsPortInUse(port) {
			return true
		}
	}
	return false
}
