//go:build e2e

package traffic

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"testing"

	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 512) {
		return
	}
	try := func(wire []byte, size int, encodings ...string) error {
		if got := decompress(http.Header{"Content-Encoding": encodings}, wire); got.Note != "" || len(got.Body) != size {
			return errors.New(got.Note)
		}
		return nil
	}
	limittest.Edge(t, "Body once it is unpacked", tooLargeNote, func(n int) error {
		wire := bytes.Repeat(compress("zstd", make([]byte, 1<<20)), n>>20)
		return try(append(wire, compress("zstd", make([]byte, n%(1<<20)))...), n, "zstd")
	})
	limittest.Edge(t, "Encodings of one body", "not kept", func(n int) error {
		wire := []byte("x")
		for range n {
			wire = compress("gzip", wire)
		}
		return try(wire, 1, slices.Repeat([]string{"gzip"}, n)...)
	})
}
