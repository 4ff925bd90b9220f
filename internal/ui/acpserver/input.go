package acpserver

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
)

// maxLine is where the SDK hangs up, without saying why.
const maxLine = 10 << 20

// input is what the editor sends. It counts the bytes of the line that is being read.
type input struct {
	from io.Reader
	open atomic.Int64
}

func (in *input) Read(data []byte) (int, error) {
	n, err := in.from.Read(data)
	if end := bytes.LastIndexByte(data[:n], '\n'); end >= 0 {
		in.open.Store(int64(n - end - 1))
	} else {
		in.open.Add(int64(n))
	}
	return n, err
}

func (in *input) fault() error {
	if in.open.Load() < maxLine {
		return nil
	}
	return fmt.Errorf("the editor sent a line of over %d MiB; name a large file instead of attaching it", maxLine>>20)
}
