package acpserver

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
)

// maxLine is where the SDK hangs up, without saying why.
const maxLine = 10 << 20

// lineCounter is what the editor sends. It counts the bytes of the line that is being read.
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
