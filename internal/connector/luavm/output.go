package luavm

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
	"sync"
)

// How much of a command's output is kept. Tests lower it.
var (
	maxStdout = 64 << 20
	maxStderr = 1 << 20
)

// output takes a command's stdout. It never makes the command wait for Lua, so
// that all of it has been read soon after the command exits.
type output struct {
	byLine   bool
	overflow func(error)
	arrived  chan struct{}

	mutex sync.Mutex
	kept  strings.Builder
	// whole holds lines that on_line has not had yet, and partial the start of the next.
	whole, partial []byte
}

func newOutput(byLine bool, overflow func(error)) *output {
	return &output{byLine: byLine, overflow: overflow, arrived: make(chan struct{}, 1)}
}

func (o *output) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	held := o.kept.Len()
	o.kept.Write(p[:min(len(p), maxStdout-held)])
	if o.byLine {
		held = len(o.whole) + len(o.partial)
	}
	if held+len(p) > maxStdout {
		err := fmt.Errorf("stopped after %d MiB of output", maxStdout>>20)
		o.overflow(err)
		return 0, err
	}
	if !o.byLine {
		return len(p), nil
	}
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		o.whole = append(append(o.whole, o.partial...), p[:end]...)
		o.partial = nil
		select {
		case o.arrived <- struct{}{}:
		default:
		}
	}
	o.partial = append(o.partial, p[end:]...)
	return len(p), nil
}

// lines takes the lines that have arrived, without their ends.
func (o *output) lines(last bool) iter.Seq[string] {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	taken := o.whole
	o.whole = nil
	if last {
		taken = append(taken, o.partial...)
	}
	return func(yield func(string) bool) {
		for line := range bytes.Lines(taken) {
			if !yield(string(bytes.TrimRight(line, "\r\n"))) {
				return
			}
		}
	}
}

// String is for after the command's end.
func (o *output) String() string { return o.kept.String() }

// tail keeps the end of a command's stderr, which is where the cause is.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > maxStderr {
		t.kept = t.kept[len(t.kept)-maxStderr:]
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.kept) }
