package traffic

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func compress(encoding string, plain []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "bare deflate":
		w = must(flate.NewWriter(&out, 1))
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		w = must(zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16)))
	default:
		return plain
	}
	must(w.Write(plain))
	must(0, w.Close())
	return out.Bytes()
}

func TestDecompress(t *testing.T) {
	const text = "plain words"
	plain := []byte(text)
	zipped := compress("gzip", plain)
	for _, c := range []struct {
		encoding   string
		wire       []byte
		body, note string
	}{
		{"", plain, text, ""},
		{"identity", plain, text, ""},
		{"GZIP", zipped, text, ""},
		{"", zipped, text, ""},
		{"deflate", compress("deflate", plain), text, ""},
		{"deflate", compress("bare deflate", plain), text, ""},
		{"br", compress("br", plain), text, ""},
		{"zstd", compress("zstd", plain), text, ""},
		{"gzip, br", compress("br", zipped), text, ""},
		{"gzip", nil, "", ""},
		{"gzip", zipped[:len(zipped)-4], text, "cut or damaged"},
		{"gzip", plain, "", "cut or damaged"},
		{"zstd", plain, "", "cut or damaged"},
		{"compress", plain, "", "unknown"},
		{"compress, gzip", zipped, "", "unknown"},
	} {
		got := decompress(http.Header{"Content-Encoding": {c.encoding}}, c.wire)
		if got.Body != c.body || !strings.Contains(got.Note, c.note) || (got.Note == "") != (c.note == "") {
			t.Errorf("%q of %q gave %q, %q", c.encoding, c.wire, got.Body, got.Note)
		}
	}
}

func TestABombIsCut(t *testing.T) {
	wire := bytes.Repeat(compress("zstd", make([]byte, 1<<20)), 10_000)
	if got := decompress(http.Header{"Content-Encoding": {"zstd"}}, wire); len(got.Body) != maxBodySize || got.Note != tooLargeNote {
		t.Errorf("got %d bytes, %q", len(got.Body), got.Note)
	}
}
