package proc

import (
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// cpuTime asks ps, since the kernel's call for it needs cgo.
func cpuTime(pid int) time.Duration {
	out, _ := exec.Command("ps", "-S", "-o", "time=", "-p", strconv.Itoa(pid)).Output() // one that has gone has used nothing
	minutes, seconds, _ := strings.Cut(strings.TrimSpace(string(out)), ":")
	used, _ := time.ParseDuration(minutes + "m" + seconds + "s")
	return used
}
