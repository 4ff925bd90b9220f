package tmux

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"crux/internal/fileutil"
)

// start starts the server, runs commands in it, and returns what they print. The server reads the
// user's tmux.conf, for their key bindings. The commands run straight after it, before a setting
// there can do harm.
func (s *Server) start(ctx context.Context, commands [][]string) (string, error) {
	plain, secret := s.environment()
	conf := s.socket + ".conf"
	// A person's key binding may source the file again, so it stays, but without the secrets.
	defer func() { _ = os.WriteFile(conf, startupFile(nil), 0o600) }() // this truncates it even on a full disk
	if err := os.WriteFile(conf, startupFile(secret), 0o600); err != nil {
		return "", err
	}
	started, done := context.WithCancel(ctx)
	var guarding sync.WaitGroup
	guarding.Go(func() { s.guardStart(started, plain) })
	defer guarding.Wait()
	defer done()
	args := append([]string{"-f", conf, "-S", s.socket}, commandArgs(append([][]string{{"start-server"}}, commands...)...)...)
	return runClient(ctx, tmuxCommand(ctx, plain, args...))
}

// guardStart does the guard's job while a slow tmux.conf is read, when no hook runs yet.
// tmux-continuum restores sessions a second after it has loaded.
func (s *Server) guardStart(ctx context.Context, env []string) {
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-tick:
			_ = clientCommand(ctx, env, s.socket, noSavedSessions...).Run() // the server may not listen yet
		case <-ctx.Done():
			return
		}
	}
}

// startupFile returns a tmux.conf that sets variables, and then reads the files that tmux would read by default.
func startupFile(variables []string) []byte {
	var lines []string
	for _, entry := range variables {
		name, value, _ := strings.Cut(entry, "=")
		lines = append(lines, command("set-environment", "-g", "--", name, value))
	}
	noPattern := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, path := range configFiles() {
		lines = append(lines, command("source-file", "-q", noPattern.Replace(path)))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// configFiles lists those of the system's and the user's tmux.conf files that exist.
func configFiles() (found []string) {
	paths := []string{"/etc/tmux.conf"}
	if program, err := exec.LookPath("tmux"); err == nil {
		paths = append(paths, filepath.Join(program, "../../etc/tmux.conf")) // where Homebrew has it
	}
	home := os.Getenv("HOME")
	paths = append(paths,
		filepath.Join(home, ".tmux.conf"),
		filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "tmux/tmux.conf"),
		filepath.Join(home, ".config/tmux/tmux.conf"),
	)
	for _, path := range paths {
		_, err := os.Stat(path)
		repeated := slices.ContainsFunc(found, func(earlier string) bool { return fileutil.SameFile(earlier, path) })
		if err == nil && filepath.IsAbs(path) && !repeated {
			found = append(found, path)
		}
	}
	return found
}
