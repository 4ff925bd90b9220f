//go:build e2e

package gatelog

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 160) {
		return
	}
	// One long line is the quickest way to produce a given size.
	output := func(n int) string { return "start" + strings.Repeat(".", n-len("startend\n")) + "end\n" }
	marked := func(text, mark string) error {
		if strings.Contains(text, mark) {
			return errors.New(mark)
		}
		return nil
	}
	limittest.Edge(t, "Log of one run of a gate, set-up or hook", "left out", func(n int) error {
		folder := t.TempDir()
		record(folder, output(n), nil)
		text := textOf(t, folder, 1)
		wantContains(t, text, "\nstart...", "...end\n")
		return marked(text, "left out")
	})
	limittest.Edge(t, "Logs of one task", "was removed", func(n int) error {
		folder := t.TempDir()
		record(folder, output(n-3*maxRunSize-100), nil)
		for _, size := range []int{100, maxRunSize, maxRunSize, maxRunSize} {
			record(folder, output(size), nil)
		}
		wantContains(t, textOf(t, folder, 2), "end\n")
		return marked(textOf(t, folder, 1), "was removed")
	})

	// The output exceeds the memory limit, and the cause is in the part that the log leaves out.
	folder := t.TempDir()
	w := Create(folder, "test", "make test")
	noise := strings.Repeat(strings.Repeat(".", 1<<14)+"\n", 64)
	for i := range 170 {
		if i == 80 {
			fmt.Fprintln(w, "panic: in the middle")
		}
		fmt.Fprint(w, noise)
	}
	excerpt := w.End(errExit)
	wantContains(t, excerpt, "panic: in the middle")
	if size := len(textOf(t, folder, 1)); size > maxRunSize+200 {
		t.Errorf("the log has %d bytes", size)
	}
}
