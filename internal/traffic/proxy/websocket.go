package proxy

import (
	"bytes"
	"encoding/binary"
	"io"
	"regexp"
	"sync"

	"crux/internal/traffic"
)

// lastEvent starts the message with which OpenAI's Responses API ends an answer.
var lastEvent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"type": ?"(response\.(completed|failed|incomplete)|error)"`)
})

// socket records a WebSocket as exchanges: what the agent sends, and the messages
// that follow, written as the events of a stream.
type socket struct {
	io.ReadWriteCloser
	out, in frames
}

func tapSocket(conn io.ReadWriteCloser, kept *recording) *socket {
	kept.change(func(e *traffic.Exchange) { e.ResponseHeader.Set("Content-Type", "text/event-stream") })
	s := &socket{ReadWriteCloser: conn}
	s.out.payload = func(data []byte, first, _ bool) {
		if first {
			var answered bool
			kept.change(func(e *traffic.Exchange) { answered = len(e.ResponseBody) > 0 })
			if answered {
				kept.store()
			}
			kept.again()
		}
		kept.sent(data)
	}
	var start []byte // of the message that is coming in
	s.in.payload = func(data []byte, first, last bool) {
		if first {
			start = start[:0]
			kept.again()
			kept.received([]byte("data: "))
		}
		start = append(start, data[:min(len(data), 64-len(start))]...)
		kept.received(bytes.ReplaceAll(data, []byte("\n"), []byte("\ndata: ")))
		if last {
			kept.received([]byte("\n\n"))
			if lastEvent().Match(start) {
				kept.store()
			}
		}
	}
	return s
}

func (s *socket) Read(data []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(data)
	s.in.feed(data[:n])
	return n, err
}

func (s *socket) Write(data []byte) (int, error) {
	s.out.feed(data)
	return s.ReadWriteCloser.Write(data)
}

// frames follows one direction of a WebSocket (RFC 6455, section 5.2), in
// whatever pieces it comes, and holds none of it.
type frames struct {
	// payload gets the pieces of each message.
	payload func(data []byte, first, last bool)

	head       []byte
	done, size uint64 // of the frame's payload
	midMessage bool
}

// The bits of a frame's first two bytes.
const (
	finalBit   = 0x80
	controlBit = 0x08
	maskedBit  = 0x80
)

func (f *frames) feed(data []byte) {
	for len(data) > 0 {
		mask, whole := f.readHead()
		for ; !whole && len(data) > 0; mask, whole = f.readHead() {
			f.head = append(f.head, data[0])
			data = data[1:]
		}
		if !whole {
			return
		}
		piece := bytes.Clone(data[:min(uint64(len(data)), f.size-f.done)])
		for i := 0; mask != nil && i < len(piece); i++ {
			piece[i] ^= mask[(f.done+uint64(i))%4]
		}
		data = data[len(piece):]
		f.done = f.done + uint64(len(piece))
		if f.head[0]&controlBit == 0 {
			last := f.done == f.size && f.head[0]&finalBit != 0
			f.payload(piece, !f.midMessage, last)
			f.midMessage = !last
		}
		if f.done == f.size {
			f.head = f.head[:0]
			f.done = 0
		}
	}
}

// readHead sets the frame's size, once its head is whole.
func (f *frames) readHead() (mask []byte, whole bool) {
	if len(f.head) < 2 {
		return nil, false
	}
	f.size = uint64(f.head[1] &^ maskedBit)
	switch rest := f.head[2:]; {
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
	if f.head[1]&maskedBit == 0 {
		return nil, true
	}
	return mask, len(mask) == 4
}
