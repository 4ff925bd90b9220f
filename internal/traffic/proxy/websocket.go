package proxy

import (
	"bytes"
	"encoding/binary"
	"io"
	"regexp"
	"sync"

	"crux/internal/traffic"
)

// finalEventPattern matches the start of the message with which OpenAI's Responses API ends an answer.
var finalEventPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"type": ?"(response\.(completed|failed|incomplete)|error)"`)
})

// webSocket records a WebSocket as exchanges: what the agent sends, and the messages
// that follow, written as the events of a stream.
type webSocket struct {
	io.ReadWriteCloser
	out, in frameParser
}

func recordWebSocket(conn io.ReadWriteCloser, rec *recording) *webSocket {
	rec.update(func(e *traffic.Exchange) { e.ResponseHeader.Set("Content-Type", "text/event-stream") })
	s := &webSocket{ReadWriteCloser: conn}
	s.out.onPayload = func(data []byte, first, _ bool) {
		if first {
			var answered bool
			rec.update(func(e *traffic.Exchange) { answered = len(e.ResponseBody) > 0 })
			if answered {
				rec.store()
			}
			rec.startNext()
		}
		rec.addRequestData(data)
	}
	var start []byte // of the message that is coming in
	s.in.onPayload = func(data []byte, first, last bool) {
		if first {
			start = start[:0]
			rec.startNext()
			rec.addResponseData([]byte("data: "))
		}
		start = append(start, data[:min(len(data), 64-len(start))]...)
		rec.addResponseData(bytes.ReplaceAll(data, []byte("\n"), []byte("\ndata: ")))
		if last {
			rec.addResponseData([]byte("\n\n"))
			if finalEventPattern().Match(start) {
				rec.store()
			}
		}
	}
	return s
}

func (s *webSocket) Read(data []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(data)
	s.in.feed(data[:n])
	return n, err
}

func (s *webSocket) Write(data []byte) (int, error) {
	s.out.feed(data)
	return s.ReadWriteCloser.Write(data)
}

// frameParser parses one direction of a WebSocket (RFC 6455, section 5.2), in
// whatever pieces it arrives. It buffers only a frame's header.
type frameParser struct {
	// onPayload gets the pieces of each message, unmasked.
	onPayload func(data []byte, first, last bool)

	header       []byte
	offset, size uint64 // in the current frame's payload
	isMidMessage bool
}

// The bits of a frame's first two bytes.
const (
	finalBit   = 0x80
	controlBit = 0x08
	maskedBit  = 0x80
)

func (f *frameParser) feed(data []byte) {
	for len(data) > 0 {
		mask, whole := f.parseHeader()
		for !whole && len(data) > 0 {
			f.header = append(f.header, data[0])
			data = data[1:]
			mask, whole = f.parseHeader()
		}
		if !whole {
			return
		}
		piece := bytes.Clone(data[:min(uint64(len(data)), f.size-f.offset)])
		for i := 0; mask != nil && i < len(piece); i++ {
			piece[i] ^= mask[(f.offset+uint64(i))%4]
		}
		data = data[len(piece):]
		f.offset += uint64(len(piece))
		if f.header[0]&controlBit == 0 {
			last := f.offset == f.size && f.header[0]&finalBit != 0
			f.onPayload(piece, !f.isMidMessage, last)
			f.isMidMessage = !last
		}
		if f.offset == f.size {
			f.header = f.header[:0]
			f.offset = 0
		}
	}
}

// parseHeader reports whether the frame's header is complete. If so, it has set the frame's size.
func (f *frameParser) parseHeader() (mask []byte, whole bool) {
	if len(f.header) < 2 {
		return nil, false
	}
	f.size = uint64(f.header[1] &^ maskedBit)
	rest := f.header[2:]
	switch {
	case f.size < 126:
		mask = rest
	case f.size == 126 && len(rest) >= 2:
		f.size = uint64(binary.BigEndian.Uint16(rest))
		mask = rest[2:]
	case f.size == 127 && len(rest) >= 8:
		f.size = binary.BigEndian.Uint64(rest)
		mask = rest[8:]
	default:
		return nil, false
	}
	if f.header[1]&maskedBit == 0 {
		return nil, true
	}
	return mask, len(mask) == 4
}
