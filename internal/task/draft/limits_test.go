//go:build e2e

package draft

import (
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 128) {
		return
	}
	limittest.Edge(t, "Spec for `crux plan`", "over the limit of 200 KiB", func(n int) error {
		_, err := ReadSpec("SPEC.md", strings.NewReader(strings.Repeat("x", n)))
		return err
	})
}
