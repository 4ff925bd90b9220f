package traffic

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// largestBody bounds what a few compressed bytes can unfold to.
const largestBody = 32 << 20

// mostEncodings bounds the decompressors that one body can ask for.
const mostEncodings = 3

// unpack decompresses a body as far as it can. Bytes that stay compressed are
// never kept, since no credential in them could be found.
func unpack(header http.Header, wire []byte) Payload {
	payload := Payload{Header: header, Size: len(wire)}
	if len(wire) == 0 {
		return payload
	}
	encodings := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(header.Values("Content-Encoding"), " "), ",", " ")))
	if len(encodings) == 0 && bytes.HasPrefix(wire, []byte("\x1f\x8b\x08")) {
		encodings = []string{"gzip"}
	}
	for i, encoding := range slices.Backward(encodings) {
		reader, err := decompressor(encoding, wire)
		if errors.Is(err, errors.ErrUnsupported) || i >= mostEncodings {
			payload.Note = "the body is not kept: its Content-Encoding is unknown"
			return payload
		}
		wire = nil
		if err == nil {
			wire, err = io.ReadAll(io.LimitReader(reader, largestBody+1))
			_ = reader.Close()
		}
		if err != nil {
			payload.Note = "the body is incomplete: its " + encoding + " data is cut or damaged"
		}
	}
	if len(wire) > largestBody {
		wire = wire[:largestBody]
		payload.Note = tooLarge
	}
	payload.Body = string(wire)
	return payload
}

func decompressor(encoding string, wire []byte) (io.ReadCloser, error) {
	source := bytes.NewReader(wire)
	switch encoding {
	case "identity":
		return io.NopCloser(source), nil
	case "gzip", "x-gzip":
		return gzip.NewReader(source)
	case "deflate":
		if reader, err := zlib.NewReader(source); err == nil {
			return reader, nil
		}
		return flate.NewReader(bytes.NewReader(wire)), nil // some servers leave out zlib's frame
	case "br":
		return io.NopCloser(brotli.NewReader(source)), nil
	case "zstd":
		decoder, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestBody))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, errors.ErrUnsupported
}

const tooLarge = "the body is too large: only its start is kept"

// encodeBinary makes a body that is not text fit for JSON.
func (p *Payload) encodeBinary() {
	if text := wholeRunes(p.Body); utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		p.Body = text
		return
	}
	p.Body = base64.StdEncoding.EncodeToString([]byte(p.Body))
	p.Encoding = "base64"
}

// shorten reports whether the body was longer than size.
func (p *Payload) shorten(size int64) bool {
	if int64(len(p.Body)) <= size {
		return false
	}
	p.Body = wholeRunes(p.Body[:size-size%4])
	p.Note = tooLarge // base64 comes in fours
	return true
}

// wholeRunes drops the part of a character in which a cut text ends.
func wholeRunes(text string) string {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			return text[:i]
		}
	}
	return text
}
