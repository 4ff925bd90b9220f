package tmux

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// AttachTeam replaces this process with a client of a new Seat, whose first window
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

// AttachPane replaces this process with a client that sees one pane's window,
// whatever others look at. Inside another tmux it has no prefix or status line
// of its own, so that it behaves like any other split there, and the agent's
// state is that split's title.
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

// Visit returns a client that shows one pane's window until the person detaches.
// Inside another tmux, which takes the usual prefix, it has a second one.
func Visit(socket, project, pane string) *exec.Cmd {
	view, commands := paneViewSession(project, pane)
	prefix := "#{prefix}"
	if isInsideTmux() {
		prefix = "C-q"
		commands = append(commands, []string{"set", "-t", view, "prefix2", prefix})
	}
	commands = append(commands, []string{"set", "-t", view, "status-right", " " + prefix + " d back to the dashboard "})
	// Were the pane gone, the person would be left in an empty view.
	commands = append([][]string{{"has-session", "-t", pane}}, commands...)
	return userClientCommand(context.Background(), socket, commands...)
}

func paneViewSession(project, pane string) (target string, commands [][]string) {
	target, commands = newViewSession(project, "env", "cat")
	return target, append(commands,
		[]string{"link-window", "-k", "-s", pane, "-t", target + "^"},
		[]string{"select-pane", "-t", pane})
}

// Tile is one cell of a tiled view: a command that shows an agent's pane.
type Tile struct {
	Pane string
	Argv []string
}

// AttachTiles replaces this process with a client that shows every tile at once.
func AttachTiles(socket, project string, tiles []Tile) error {
	view, commands := newViewSession(project, tiles[0].Argv...)
	for i, tile := range tiles {
		if i > 0 {
			commands = append(commands, append([]string{"split-window", "-t", view}, tile.Argv...))
		}
		commands = append(commands, []string{"select-layout", "-t", view, "tiled"})
	}
	return execClient(socket, append(commands,
		[]string{"rename-window", "-t", view, "team"},
		[]string{"set", "-t", view, "status-right", " #{prefix} o next agent · #{prefix} d leave "},
		[]string{"set", "-w", "-t", view, "pane-border-status", "top"},
		[]string{"set", "-w", "-t", view, "pane-border-format", " #{pane_title} "})...)
}

// killUnusedViews ends the views that nobody looks at. With destroy-unattached instead,
// tmux 3.3 crashes if any other client ends while a view's own is still detaching.
const killUnusedViews = `run-shell -C "#{S:#{?@crux_view,#{?session_attached,,kill-session -t '#{session_id}' ; },}}"`

// newViewSession starts the commands for a session that lasts as long as its client.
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

func execClient(socket string, commands ...[]string) error {
	cmd := userClientCommand(context.Background(), socket, commands...)
	path, err := exec.LookPath("tmux")
	if err != nil {
		return fmt.Errorf("%w; %s", err, installHint)
	}
	return syscall.Exec(path, cmd.Args, cmd.Env)
}
