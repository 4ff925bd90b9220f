package tmux

import (
	"context"
	"os"
	"strings"
	"syscall"
	"time"
)

// Announce shows text, unless it is "", in the status line of every person who is attached,
// and rings their bell if asked to.
func (s *Server) Announce(text string, bell bool) error {
	conn, err := s.connect()
	if err != nil {
		return err
	}
	clients, err := conn.run(command("list-clients", "-F", "#{?client_control_mode,,#{client_tty}}"))
	// display-message passes its text through strftime as well.
	text = strings.ReplaceAll(escapeFormat(text), "%", "%%")
	for _, client := range clients {
		switch {
		case client == "" || text == "":
		case conn.isVersion("3.2"):
			// There, display-message cannot be given a client. Run from outside, it picks the one that was used last.
			ctx, cancel := context.WithTimeout(s.ctx, time.Second)
			_, _ = runClient(ctx, userClientCommand(ctx, s.socket, []string{"display", "-d", "8000", "--", text}))
			cancel()
		default:
			_, _ = conn.run(command("display", "-d", "8000", "-c", client, "--", text))
		}
		if client != "" && bell {
			ringBell(client)
		}
	}
	return err
}

// ringBell writes to a client's terminal itself, since tmux has no command for the bell.
func ringBell(tty string) {
	if terminal, err := os.OpenFile(tty, os.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0); err == nil {
		_, _ = terminal.WriteString("\a") // the client may just have left
		_ = terminal.Close()
	}
}
