package tmux

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// clientCommand prepares a one-off client of a running server. -N keeps it from starting a second server.
func clientCommand(ctx context.Context, env []string, socket string, args ...string) *exec.Cmd {
	return tmuxCommand(ctx, env, append([]string{"-N", "-S", socket}, args...)...)
}

// tmuxCommand prepares a run of tmux. -u keeps UTF-8 intact where there is no locale.
func tmuxCommand(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u"}, args...)...)
	// tmux-continuum neither saves nor restores the user's own server while it
	// sees other processes whose command starts with "tmux".
	cmd.Args[0] = cmd.Path
	cmd.Dir = "/"
	cmd.Env = append([]string{}, env...) // nil would pass on every variable
	cmd.WaitDelay = time.Second
	return cmd
}

// userClientCommand prepares a client that acts for a person, with their environment.
func userClientCommand(ctx context.Context, socket string, commands ...[]string) *exec.Cmd {
	_, _ = ensureSocket(ctx, socket) // if this fails, the client reports it
	return clientCommand(ctx, environOutsideTmux(), socket, commandArgs(commands...)...)
}

// runClient runs a client that was prepared with ctx, and returns its output.
func runClient(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("tmux does not answer; look for a command that hangs in your tmux.conf: %w", ctx.Err())
	case err != nil:
		return "", fmt.Errorf("tmux: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return strings.TrimSpace(string(out)), nil
}
