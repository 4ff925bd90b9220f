package tmux

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// AttachTeam replaces this process with a client of a new DashboardSession, whose first window
// runs the dashboard.
func AttachTeam(socket, project string, dashboard []string) error {
	prefix := "#{prefix}"
	if isInsideTmux() {
		prefix = "#{prefix} #{prefix}"
	}
	// A window gets the environment of `crux up`, which may have been another terminal's.
	view, commands := newViewSession(project, append([]string{"-e", "NO_COLOR=" + os.Getenv("NO_COLOR")}, dashboard...)...)
	return execClient(socket, append(commands,
		[]string{"rename-window", "-t", view, "dash"},
		[]string{"set", "-w", "-t", view, "remain-on-exit", "off"},
		[]string{"set", "-t", view, "status-right", " " + prefix + " #{base-index} dash · " + prefix + " d leave "})...)
}

// AttachPane replaces this process with a client that shows one pane's window, whichever window
// others have selected. Inside another tmux it has no prefix or status line of its own, so that
// it behaves like any other split there, and the agent's state is that split's title.
func AttachPane(socket, project, pane string) error {
	view, commands := paneViewSession(project, pane)
	if isInsideTmux() {
		commands = append(commands,
			[]string{"set", "-t", view, "prefix", "None"},
			[]string{"set", "-t", view, "prefix2", "None"},
			[]string{"set", "-t", view, "status", "off"},
			[]string{"set", "-t", view, "set-titles", "on"},
			[]string{"set", "-t", view, "set-titles-string", "#{@crux_label} #{@crux_state}"})
	}
	return execClient(socket, commands...)
}

// AttachCommand returns a client that shows one pane's window until the person detaches.
// Inside another tmux, which takes the default prefix, it has a second prefix.
func AttachCommand(socket, project, pane string) *exec.Cmd {
	view, commands := paneViewSession(project, pane)
	prefix := "#{prefix}"
	if isInsideTmux() {
		prefix = "C-q"
		commands = append(commands, []string{"set", "-t", view, "prefix2", prefix})
	}
	commands = append(commands, []string{"set", "-t", view, "status-right", " " + prefix + " d back to the dashboard "})
	// Without this check, a pane that is gone would leave the person in an empty session.
	commands = append([][]string{{"has-session", "-t", pane}}, commands...)
	return userClientCommand(context.Background(), socket, commands...)
}

func paneViewSession(project, pane string) (target string, commands [][]string) {
	target, commands = newViewSession(project, "env", "cat")
	return target, append(commands,
		[]string{"link-window", "-k", "-s", pane, "-t", target + "^"},
		[]string{"select-pane", "-t", pane})
}

// AttachTiles replaces this process with a client that shows several commands side by side.
// Each tile is the argv of one.
func AttachTiles(socket, project string, tiles [][]string) error {
	view, commands := newViewSession(project, tiles[0]...)
	for i, tile := range tiles {
		if i > 0 {
			commands = append(commands, append([]string{"split-window", "-t", view}, tile...))
		}
		commands = append(commands, []string{"select-layout", "-t", view, "tiled"})
	}
	return execClient(socket, append(commands,
		[]string{"rename-window", "-t", view, "team"},
		[]string{"set", "-t", view, "status-right", " #{prefix} o next agent · #{prefix} d leave "},
		[]string{"set", "-w", "-t", view, "pane-border-status", "top"},
		[]string{"set", "-w", "-t", view, "pane-border-format", " #{pane_title} "})...)
}

// killUnusedViews ends the view sessions that have no client. With destroy-unattached instead,
// tmux 3.3 crashes if any other client ends while a view's client is still detaching.
const killUnusedViews = `run-shell -C "#{S:#{?@crux_view,#{?session_attached,,kill-session -t '#{session_id}' ; },}}"`

// newViewSession returns the commands that create a view session: one that a single person
// attaches to, and that lasts as long as their client. Its first window runs argv.
func newViewSession(project string, argv ...string) (target string, commands [][]string) {
	name := fmt.Sprintf("view-%d", os.Getpid())
	target = "=" + name + ":"
	commands = [][]string{
		autoSize,
		append([]string{"new-session", "-s", name}, argv...),
		{"set", "-t", target, "destroy-unattached", "off"},
		{"set", "-t", target, "@crux_view", "1"},
		{"set-hook", "-g", "client-detached[90]", killUnusedViews},
	}
	return target, append(commands, sessionOptions(target, project, " #{prefix} d leave ")...)
}

func isInsideTmux() bool { return os.Getenv("TMUX") != "" }

// execClient replaces this process with a tmux client that runs commands.
func execClient(socket string, commands ...[]string) error {
	cmd := userClientCommand(context.Background(), socket, commands...)
	path, err := exec.LookPath("tmux")
	if err != nil {
		return fmt.Errorf("%w; %s", err, installHint)
	}
	return syscall.Exec(path, cmd.Args, cmd.Env)
}
