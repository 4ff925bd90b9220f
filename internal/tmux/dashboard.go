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

// Seat is the session of one `crux attach`: that person's dashboard, and then the
// team's windows. So two people do not move each other, the team's own session
// never holds a dashboard, and the dashboard ends when its person leaves.
type Seat struct {
	socket, session string
	// linkMu keeps two calls from linking the same window twice.
	linkMu sync.Mutex
}

// OwnSeat returns the seat in which AttachTeam started this process.
func OwnSeat(socket string) (*Seat, error) {
	if !strings.HasPrefix(os.Getenv("TMUX"), socket+",") {
		return nil, errors.New("this is not a window of `crux attach`")
	}
	seat := &Seat{socket: socket}
	var err error
	seat.session, err = seat.run([]string{"display", "-p", "-t", os.Getenv("TMUX_PANE"), "#{session_id}"})
	return seat, err
}

// Gather links the team's windows that the seat lacks, in their order.
func (s *Seat) Gather() error {
	s.linkMu.Lock()
	defer s.linkMu.Unlock()
	out, err := s.run([]string{"list-windows", "-a", "-F", "#{session_id} #{window_id} #{?@crux_team,team,-} #{==:#{window_name}," + placeholderWindow + "}"})
	var team string
	var wanted []string
	isLinked := map[string]bool{}
	for line := range strings.Lines(out) {
		switch fields := strings.Fields(line); {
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
	// A window that the person opens here joins the team's, so as to outlast the seat.
	// The hook is global, since tmux 3.2 has this one for no single session.
	commands := [][]string{
		{"set", "-t", s.session + ":", "@crux_seat", "1"},
		{"set-hook", "-g", "window-linked[90]", `if -F '#{&&:#{@crux_seat},#{==:#{window_linked_sessions},1}}' "link-window -d -t '\` + team + `:'"`},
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

// Show turns the seat to a pane.
func (s *Seat) Show(pane string) error {
	_ = s.Gather() // if this window is still missing, the next step says so
	target := s.session + ":." + pane
	_, err := s.run([]string{"select-window", "-t", target}, []string{"select-pane", "-t", target})
	return err
}

// Leave detaches the seat's person, which ends it and this process.
func (s *Seat) Leave() error {
	_, err := s.run([]string{"detach-client", "-s", s.session})
	if err == nil {
		// The seat's end hangs this process up. tmux can crash if a session's current
		// window closes in the same instant, so this one does not go first.
		time.Sleep(5 * time.Second)
	}
	return err
}

func (s *Seat) run(commands ...[]string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	return runClient(ctx, userClientCommand(ctx, s.socket, commands...))
}
