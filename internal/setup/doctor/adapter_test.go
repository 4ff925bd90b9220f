package doctor

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"crux/plugins"
)

func TestAProgramThatHangsIsEndedWithItsChildren(t *testing.T) {
	defer func(before time.Duration) { versionTimeout = before }(versionTimeout)
	versionTimeout = time.Second
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	// A read of this pipe ends only when the child that holds it open is gone.
	held, err := os.OpenFile(fifo, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()

	_, err = readVersion(t.Context(), "/bin/sh", plugins.Release{Args: []string{"-c", `sleep 120 >"$0" & wait`, fifo}})
	if err == nil || !strings.Contains(err.Error(), "gave no answer") {
		t.Errorf("got %v, want no answer", err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = syscall.SetNonblock(int(held.Fd()), false)
		_, _ = io.Copy(io.Discard, held)
	}()
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("the program's child is still running")
	}
}
