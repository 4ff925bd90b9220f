//go:build e2e

package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 128) {
		return
	}
	read := func(source string) error {
		path := filepath.Join(t.TempDir(), "a.lua")
		must(t, os.WriteFile(path, []byte(source), 0o600))
		if script := Read(path, User); script.Error != "" {
			return errors.New(script.Error)
		}
		return nil
	}
	limittest.Edge(t, "Size of a script", "at most 1 MiB", func(n int) error { return read(strings.Repeat("-", n)) })
	limittest.Edge(t, "Length of a `short_name`", "up to 64", func(n int) error {
		return read("return {short_name = '" + strings.Repeat("a", n) + "'}")
	})
}
