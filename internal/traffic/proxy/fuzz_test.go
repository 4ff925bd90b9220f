package proxy

import (
	"encoding/binary"
	"slices"
	"testing"
)

// parseInPieces writes each message of a WebSocket as <message>, from pieces of a size.
func parseInPieces(wire []byte, size int) (messages string) {
	f := frameParser{onPayload: func(data []byte, first, last bool) {
		if first {
			messages += "<"
		}
		messages += string(data)
		if last {
			messages += ">"
		}
	}}
	for piece := range slices.Chunk(wire, size) {
		f.feed(piece)
	}
	return messages
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte("\x81\x02hi\x89\x00\x01\x81abcdx\x80\x7e\x00\x01y"), uint8(0))
	f.Add([]byte("\x82\xff\xff\xff\xff\xff\xff\xff\xff\xffmaskrest"), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		equal(t, parseInPieces(data, int(size)+1), parseInPieces(data, len(data)+1))

		// The same bytes as a message: a masked frame, a ping, and an empty last frame.
		wire := append(binary.BigEndian.AppendUint64([]byte{0x01, 0xff}, uint64(len(data))), "mask"...)
		for i, b := range data {
			wire = append(wire, b^"mask"[i%4])
		}
		equal(t, parseInPieces(append(wire, "\x89\x01p\x80\x00"...), int(size)+1), "<"+string(data)+">")
	})
}
