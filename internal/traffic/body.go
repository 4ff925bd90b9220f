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

// maxBodySize bounds the decompressed size of a body, which a few bytes could make huge.
const maxBodySize = 32 << 20

// maxEncodings bounds the decompressors that one body can ask for.
const maxEncodings = 3

// decompress decodes a body as far as it can. Bytes that stay compressed are never kept,
// since a credential in them could not be found.
func decompress(header http.Header, wire []byte) Payload {
	payload := Payload{Header: header, Size: len(wire)}
	if len(wire) == 0 {
		return payload
	}
	listed := strings.ToLower(strings.Join(header.Values("Content-Encoding"), ","))
	encodings := strings.Fields(strings.ReplaceAll(listed, ",", " "))
	if len(encodings) == 0 && bytes.HasPrefix(wire, []byte("\x1f\x8b\x08")) {
		encodings = []string{"gzip"}
	}
	for i, encoding := range slices.Backward(encodings) {
		reader, err := newDecompressor(encoding, wire)
		if errors.Is(err, errors.ErrUnsupported) || i >= maxEncodings {
			payload.Note = "the body is not kept: its Content-Encoding is unknown"
			return payload
		}
		wire = nil
		if err == nil {
			wire, err = io.ReadAll(io.LimitReader(reader, maxBodySize+1))
			_ = reader.Close()
		}
		if err != nil {
			payload.Note = "the body is incomplete: its " + encoding + " data is cut or damaged"
		}
	}
	if len(wire) > maxBodySize {
		wire = wire[:maxBodySize]
		payload.Note = tooLargeNote
	}
	payload.Body = string(wire)
	return payload
}

func newDecompressor(encoding string, wire []byte) (io.ReadCloser, error) {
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
		decoder, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBodySize))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, errors.ErrUnsupported
}

const tooLargeNote = "the body is too large: only its start is kept"

// encodeBinary turns a body that is not text into base64, so that JSON can hold it.
func (p *Payload) encodeBinary() {
	if text := trimPartialRune(p.Body); utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		p.Body = text
		return
	}
	p.Body = base64.StdEncoding.EncodeToString([]byte(p.Body))
	p.Encoding = "base64"
}

// truncate cuts the body to size, and reports whether it was longer.
func (p *Payload) truncate(size int64) bool {
	if int64(len(p.Body)) <= size {
		return false
	}
	p.Body = trimPartialRune(p.Body[:size-size%4]) // base64 comes in groups of four
	p.Note = tooLargeNote
	return true
}

// trimPartialRune drops the incomplete character at the end of a text that was cut.
func trimPartialRune(text string) string {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			return text[:i]
		}
	}
	return text
}
