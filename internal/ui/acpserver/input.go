package acpserver

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
)

// maxLine is the length of a line at which the SDK disconnects, without saying why.
const maxLine = 10 << 20

// lineCounter reads what the editor sends, and counts the bytes of the current line, to explain such a disconnect.
type lineCounter struct {
	from       io.Reader
	lineLength atomic.Int64
}

func (in *lineCounter) Read(data []byte) (int, error) {
	n, err := in.from.Read(data)
	if end := bytes.LastIndexByte(data[:n], '\n'); end >= 0 {
		in.lineLength.Store(int64(n - end - 1))
	} else {
		in.lineLength.Add(int64(n))
	}
	return n, err
}

func (in *lineCounter) err() error {
	if in.lineLength.Load() < maxLine {
		return nil
	}
	return fmt.Errorf("the editor sent a line of over %d MiB; name a large file instead of attaching it", maxLine>>20)
}
