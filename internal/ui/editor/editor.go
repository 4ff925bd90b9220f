// Package editor lets a person change a text in their own editor.
package editor

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

// Edit opens a private copy of content in $VISUAL, $EDITOR or vi, and passes the result to save if it differs. The
// copy has name's base name, so that the editor knows the language. If the editor or save fails, a changed copy is
// kept, and the error says where.
func Edit(name string, content []byte, save func(edited []byte) error) (changed bool, err error) {
	dir, err := os.MkdirTemp("", "crux-edit-")
	if err != nil {
		return false, err
	}
	path := filepath.Join(dir, filepath.Base(name))
	err = os.WriteFile(path, content, 0o600)
	if err == nil {
		err = run(path)
	}
	edited, readErr := os.ReadFile(path)
	changed = readErr == nil && !bytes.Equal(edited, content)
	err = cmp.Or(err, readErr)
	if err == nil && changed {
		err = save(edited)
	}
	if err != nil && changed {
		return false, fmt.Errorf("%w\nnothing was saved; your edit is in %s", err, path)
	}
	_ = os.RemoveAll(dir) // a leftover is private, and harms nobody
	return changed, err
}

func run(path string) error {
	// As with git, the variable is a piece of shell, such as `code --wait`.
	editor := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), "vi")
	command := exec.Command("/bin/sh", "-c", editor+` "$1"`, "sh", path)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr

	// Ctrl-C is meant for the editor.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(signals)
	if err := command.Run(); err != nil {
		return fmt.Errorf("the editor %q failed (%w); set VISUAL or EDITOR to yours", editor, err)
	}
	return nil
}
