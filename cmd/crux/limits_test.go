//go:build e2e

package main

import (
	"io"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
	"crux/internal/ui/acpserver"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 512) {
		return
	}
	limittest.Edge(t, "Screen for `crux detect`", "over 16 MiB", func(n int) error {
		_, err := readScreen(strings.NewReader(strings.Repeat("x", n)))
		return err
	})
	limittest.Near(t, "Line to `crux acp`", 2, "a line of over 10 MiB", func(n int) error {
		return acpserver.Serve(t.Context(), strings.NewReader(strings.Repeat("x", n)+"\n"), io.Discard, "test", nil)
	})
}
