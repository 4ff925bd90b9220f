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

// stdoutBuffer collects a command's stdout. Write never waits for Lua, so all output has been read soon after
// the command exits.
type stdoutBuffer struct {
	byLine     bool
	onOverflow func(error)
	arrived    chan struct{}

	mutex sync.Mutex
	kept  strings.Builder
	// completeLines holds the lines not yet passed to on_line, and partialLine the start of the next one.
	completeLines, partialLine []byte
}

func newStdoutBuffer(byLine bool, overflow func(error)) *stdoutBuffer {
	return &stdoutBuffer{byLine: byLine, onOverflow: overflow, arrived: make(chan struct{}, 1)}
}

func (o *stdoutBuffer) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	held := o.kept.Len()
	o.kept.Write(p[:min(len(p), maxStdout-held)])
	if o.byLine {
		held = len(o.completeLines) + len(o.partialLine)
	}
	if held+len(p) > maxStdout {
		err := fmt.Errorf("stopped after %d MiB of output", maxStdout>>20)
		o.onOverflow(err)
		return 0, err
	}
	if !o.byLine {
		return len(p), nil
	}
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		o.completeLines = append(append(o.completeLines, o.partialLine...), p[:end]...)
		o.partialLine = nil
		select {
		case o.arrived <- struct{}{}:
		default:
		}
	}
	o.partialLine = append(o.partialLine, p[end:]...)
	return len(p), nil
}

// takeLines removes and returns the complete lines, without their line endings. If last is true, it includes
// the partial line.
func (o *stdoutBuffer) takeLines(last bool) iter.Seq[string] {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	taken := o.completeLines
	o.completeLines = nil
	if last {
		taken = append(taken, o.partialLine...)
	}
	return func(yield func(string) bool) {
		for line := range bytes.Lines(taken) {
			if !yield(string(bytes.TrimRight(line, "\r\n"))) {
				return
			}
		}
	}
}

// String returns the output. Call it only after the command has ended.
func (o *stdoutBuffer) String() string { return o.kept.String() }

// tailBuffer keeps the end of a command's stderr, where the cause of a failure usually is.
type tailBuffer struct{ kept []byte }

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > maxStderr {
		t.kept = t.kept[len(t.kept)-maxStderr:]
	}
	return len(p), nil
}

func (t *tailBuffer) String() string { return string(t.kept) }
