//go:build e2e

package proc

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"crux/internal/testutil/limittest"
)

// The kernel cuts a line exactly where crux says that it would.
func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 128) {
		return
	}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	limittest.Edge(t, "Line for a program with no line editor", "cut", func(n int) error {
		keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
		check(err)
		defer keyboard.Close()
		check(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
		number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
		check(err)
		program, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
		check(err)
		defer program.Close()
		terminal, err := ReadTerminal(program.Name())
		check(err)

		line := strings.Repeat("x", n) + "\n"
		_, err = keyboard.WriteString(line)
		check(err)
		got, err := program.Read(make([]byte, 2*n))
		check(err)
		if (got == len(line)) != (n <= terminal.LineLimit) {
			t.Errorf("%d of %d bytes arrive, but the limit is said to be %d", got, len(line), terminal.LineLimit)
		}
		if got < len(line) {
			return errors.New("cut")
		}
		return nil
	})
}
