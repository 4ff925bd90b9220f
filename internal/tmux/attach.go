package tmux

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// AttachTeam replaces this process with a client of the team's session.
func AttachTeam(socket, session string) error {
	target := "=" + session + ":"
	hint := leaveHint
	if insideTmux() {
		hint = " #{prefix} #{prefix} d leave (inside tmux) "
	}
	return become(socket, []string{"set", "-t", target, "status-right", hint}, []string{"attach", "-t", target})
}

// AttachPane replaces this process with a client that sees one pane's window,
// whatever others look at. Inside another tmux it has no prefix or status line
// of its own, so that it behaves like any other split there, and the agent's
// state is that split's title.
func AttachPane(socket, project, pane string) error {
	view, commands := newView(project, "env", "cat")
	commands = append(commands,
		[]string{"link-window", "-k", "-s", pane, "-t", view + "^"},
		[]string{"select-pane", "-t", pane})
	if insideTmux() {
		commands = append(commands,
			[]string{"set", "-t", view, "prefix", "None"},
			[]string{"set", "-t", view, "prefix2", "None"},
			[]string{"set", "-t", view, "status", "off"},
			[]string{"set", "-t", view, "set-titles", "on"},
			[]string{"set", "-t", view, "set-titles-string", "#{@crux_label} #{@crux_state}"})
	}
	return become(socket, commands...)
}

// Tile is one cell of a tiled view: a command that shows an agent's pane.
type Tile struct {
	Pane string
	Argv []string
}

// AttachTiles replaces this process with a client that shows every tile at once.
func AttachTiles(socket, project string, tiles []Tile) error {
	view, commands := newView(project, tiles[0].Argv...)
	for i, tile := range tiles {
		if i > 0 {
			commands = append(commands, append([]string{"split-window", "-t", view}, tile.Argv...))
		}
		commands = append(commands, []string{"select-layout", "-t", view, "tiled"})
	}
	return become(socket, append(commands,
		[]string{"rename-window", "-t", view, "team"},
		[]string{"set", "-t", view, "status-right", " #{prefix} o next agent · #{prefix} d leave "},
		[]string{"set", "-w", "-t", view, "pane-border-status", "top"},
		[]string{"set", "-w", "-t", view, "pane-border-format", " #{pane_title} "})...)
}

// newView starts the commands for a session that lasts as long as its client.
func newView(project string, argv ...string) (target string, commands [][]string) {
	name := fmt.Sprintf("view-%d", os.Getpid())
	target = "=" + name + ":"
	commands = [][]string{
		append([]string{"new-session", "-s", name}, argv...),
		{"set", "-t", target, "destroy-unattached", "on"},
	}
	return target, append(commands, sessionOptions(target, project, " #{prefix} d leave ")...)
}

func insideTmux() bool { return os.Getenv("TMUX") != "" }

func become(socket string, commands ...[]string) error {
	cmd := fork(context.Background(), socket, arguments(commands...)...)
	path, err := exec.LookPath("tmux")
	if err != nil {
		return fmt.Errorf("%w; %s", err, installHint)
	}
	return syscall.Exec(path, cmd.Args, cmd.Env)
}
