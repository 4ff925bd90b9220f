//go:build e2e

package acp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 1024) {
		return
	}
	// receive has an agent print a line and then an update, which must arrive too.
	receive := func(line string) error {
		output, err := os.Create(filepath.Join(t.TempDir(), "output"))
		must(t, err)
		defer output.Close()
		_, err = output.WriteString(line)
		must(t, err)
		_, err = output.WriteString("\n" + `{"jsonrpc":"2.0","method":"session/update"}`)
		must(t, err)
		_, err = output.Seek(0, io.SeekStart)
		must(t, err)
		a := &Agent{child: &child{cmd: &exec.Cmd{}, stdout: output, exited: make(chan struct{})}}
		close(a.child.exited)
		var input *io.PipeReader
		input, a.sdkInput = io.Pipe()
		must(t, input.Close())
		err = a.readMessages()
		if a.strayUpdates.Load() == 0 {
			return err
		}
		return nil
	}
	limittest.Near(t, "Line from an [ACP](acp.md) agent", 128<<10, "a line of over 64 MiB", func(n int) error {
		if n > maxLineBytes {
			return receive(strings.Repeat("x", n))
		}
		_, err := readLine(bufio.NewReaderSize(io.MultiReader(bytes.NewReader(make([]byte, n)), strings.NewReader("\n")), 64<<10), maxLineBytes)
		return err
	})
	limittest.Near(t, "ACP message other than an update", 2, "the limit is 10", func(n int) error {
		const start, end = `{"jsonrpc":"2.0","id":1,"result":"`, `"}`
		return receive(start + strings.Repeat("x", n-len(start+end)) + end)
	})
	limittest.Edge(t, "Answer of an ACP agent", "too long to keep", func(n int) error {
		var turn turn
		turn.text.Grow(n + 100)
		for piece := strings.Repeat("x", 1<<20); n > 0; n -= len(piece) {
			turn.appendAnswer("", piece[:min(n, len(piece))])
		}
		if cut := turn.answer().Cut; cut != "" {
			return errors.New(cut.Note())
		}
		return nil
	})
}
