package tmux

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// DashboardSession is the tmux session of one `crux attach`: that person's dashboard, followed by
// links to the team's windows. With a session each, two people do not switch each other's windows,
// the team's session never holds a dashboard, and a dashboard ends when its person leaves.
type DashboardSession struct {
	socket, session string
	// linkMu keeps two calls from linking the same window twice.
	linkMu sync.Mutex
}

// CurrentDashboardSession returns the session in which AttachTeam started this process.
func CurrentDashboardSession(socket string) (*DashboardSession, error) {
	if !strings.HasPrefix(os.Getenv("TMUX"), socket+",") {
		return nil, errors.New("this is not a window of `crux attach`")
	}
	dashboard := &DashboardSession{socket: socket}
	var err error
	dashboard.session, err = dashboard.run([]string{"display", "-p", "-t", os.Getenv("TMUX_PANE"), "#{session_id}"})
	return dashboard, err
}

// LinkTeamWindows links those of the team's windows that the session lacks, in their order.
func (s *DashboardSession) LinkTeamWindows() error {
	s.linkMu.Lock()
	defer s.linkMu.Unlock()
	const format = "#{session_id} #{window_id} #{?@crux_team,team,-} #{==:#{window_name}," + placeholderWindow + "}"
	out, err := s.run([]string{"list-windows", "-a", "-F", format})
	var team string
	var wanted []string
	isLinked := map[string]bool{}
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		switch {
		case len(fields) < 4:
		case fields[0] == s.session:
			isLinked[fields[1]] = true
		case fields[2] == "team":
			team = fields[0]
			if fields[3] == "0" {
				wanted = append(wanted, fields[1])
			}
		}
	}
	if team == "" {
		return err
	}
	// A window that the person opens here is linked into the team's session, so that it outlasts this one.
	// The hook is global, since tmux 3.2 cannot set window-linked on a single session.
	linkToTeam := `if -F '#{&&:#{@crux_seat},#{==:#{window_linked_sessions},1}}' "link-window -d -t '\` + team + `:'"`
	commands := [][]string{
		{"set", "-t", s.session + ":", "@crux_seat", "1"},
		{"set-hook", "-g", "window-linked[90]", linkToTeam},
	}
	for _, window := range wanted {
		if !isLinked[window] {
			commands = append(commands, []string{"link-window", "-d", "-s", team + ":" + window, "-t", s.session + ":"})
		}
	}
	for some := range slices.Chunk(commands, 100) { // tmux limits the length of a command line
		_, failure := s.run(some...)
		err = errors.Join(err, failure)
	}
	return err
}

// Show selects a pane and its window.
func (s *DashboardSession) Show(pane string) error {
	_ = s.LinkTeamWindows() // if this window is still missing, the next step says so
	target := s.session + ":." + pane
	_, err := s.run([]string{"select-window", "-t", target}, []string{"select-pane", "-t", target})
	return err
}

// Detach detaches the session's person, which ends the session and this process.
func (s *DashboardSession) Detach() error {
	_, err := s.run([]string{"detach-client", "-s", s.session})
	if err == nil {
		// Wait for the SIGHUP that comes when the session ends. tmux can crash if a session's
		// current window closes in the same instant, so this process must not exit first.
		time.Sleep(5 * time.Second)
	}
	return err
}

func (s *DashboardSession) run(commands ...[]string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	return runClient(ctx, userClientCommand(ctx, s.socket, commands...))
}
