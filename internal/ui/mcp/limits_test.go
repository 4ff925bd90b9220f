//go:build e2e

package mcp

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 256) {
		return
	}
	limittest.Near(t, "Line to `crux mcp`", 1, "line", func(n int) (err error) {
		const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
		path := filepath.Join(t.TempDir(), "input")
		if err = os.WriteFile(path, []byte(strings.Repeat(" ", n-len(notice))+notice), 0o600); err == nil {
			os.Stdin, err = os.Open(path)
		}
		if err != nil {
			t.Fatal(err)
		}
		return Serve(t.Context(), nil, "test", "", func() {})
	})
	fits := func(piece string) func(int) error {
		return func(n int) error {
			if len(readPages(t, func() string { return strings.Repeat(piece, n) })) > 1 {
				return errors.New("a further page")
			}
			return nil
		}
	}
	limittest.Edge(t, "Result of one of crux's tools, as JSON", "page", fits("a"))
	limittest.Edge(t, "Lines in such a result", "page", fits("\n"))
}
