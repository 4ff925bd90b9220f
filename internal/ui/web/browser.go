package web

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// Open shows the page in the user's browser, and returns when ctx ends or the browser cannot be started. Every
// user can read a command line, so the browser is not given the token but a private file that redirects to the
// URL.
func (s *Server) Open(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "crux-web-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "open.html")
	const redirect = `<!doctype html><title>crux</title><meta http-equiv="refresh" content="0;url=%s"><a href="%[1]s">Open crux</a>`
	text := fmt.Sprintf(redirect, html.EscapeString(s.URL()))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	browser := exec.Command(cmp.Or(os.Getenv("BROWSER"), opener), path)
	browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is not meant for the browser
	exited := make(chan error, 1)
	go func() { exited <- browser.Run() }()
	select {
	case err := <-exited:
		if err != nil {
			return fmt.Errorf("%s: %w", browser.Args[0], err)
		}
		<-ctx.Done() // the browser may read the file long after its opener has ended
	case <-ctx.Done():
	}
	return nil
}
