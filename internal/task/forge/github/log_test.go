package github

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"crux/internal/task/forge"
)

func TestEndOfLog(t *testing.T) {
	const stamp = "2026-03-01T10:00:00.1234567Z "
	long := strings.Repeat("é", 3*forge.MaxLogBytes)
	for name, test := range map[string]struct{ log, want string }{
		"time stamps":     {"\uFEFF" + stamp + "one\r\n" + stamp + "\nno stamp\n" + stamp + stamp + "two", "one\r\n\nno stamp\n" + stamp + "two"},
		"the clean-up":    {stamp + "##[error]exit 1\n" + stamp + "Post job cleanup.\n" + stamp + "git config\n", "##[error]exit 1\n"},
		"failed clean-up": {stamp + "Post job cleanup.\n" + stamp + "##[error]no disk\n", "Post job cleanup.\n##[error]no disk\n"},
		"one long line":   {stamp + long + "\n", long[:forge.MaxLogBytes-2] + "\n"},
	} {
		got, err := endOfLog(strings.NewReader(test.log))
		if err != nil || got != test.want {
			t.Errorf("%s: got %d bytes, %.100q, %v", name, len(got), got, err)
		}
	}
	cutOff := io.MultiReader(strings.NewReader("the start\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := endOfLog(cutOff); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a download that was cut off: got %v", err)
	}
}
