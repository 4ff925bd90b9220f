//go:build e2e

package hook

import (
	"bytes"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 256) {
		return
	}
	limittest.Edge(t, "Payload of a hook", "over 16 MiB", func(n int) error {
		payload, err := readPayload(bytes.NewReader(make([]byte, n)))
		if err == nil && len(payload) != n {
			t.Errorf("got %d of %d bytes", len(payload), n)
		}
		return err
	})
	flood := bytes.NewReader(make([]byte, 2*maxPayload))
	if _, err := readPayload(flood); err == nil || flood.Len() > 0 {
		t.Errorf("%v, and the agent still has %d bytes to write", err, flood.Len())
	}
}
