// Package limittest tests the limits that docs/limits.md lists. It reads each value from
// that table, so a test fails if the page and the code disagree.
package limittest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	childVariable = "LIMITTEST_CHILD"
	// childTimeout only ends a test that hangs. It is far more than any test needs.
	childTimeout = 10 * time.Minute
)

// RunCapped runs the calling test again in a child process, which fails if it uses more memory than
// the given MiB. It returns true in the child, which should go on with the test, and false in the parent.
func RunCapped(t *testing.T, mebibytes int64) bool {
	if os.Getenv(childVariable) != "" {
		capMemory(t, mebibytes<<20)
		return true
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0],
		"-test.v", "-test.run=^"+t.Name()+"$", "-test.timeout="+childTimeout.String())
	child.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
	output, err := child.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Errorf("the capped process: %v", err)
	}
	t.Logf("%.10000s", output)
	return false
}

// capMemory panics once the runtime has mapped more than limit bytes. An rlimit would not work, because of
// the race detector's own mappings. The mapped size never falls, so polling misses no peak.
func capMemory(t *testing.T, limit int64) {
	debug.SetMemoryLimit(limit / 4) // so that garbage does not count
	check := func() uint64 {
		sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		metrics.Read(sample)
		mapped := sample[0].Value.Uint64()
		if mapped > uint64(limit) {
			panic(fmt.Sprintf("%s took %d MiB, and may take %d", t.Name(), mapped>>20, limit>>20))
		}
		return mapped
	}
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			check()
		}
	}()
	t.Cleanup(func() { t.Logf("took %d of %d MiB", check()>>20, limit>>20) })
}

// Edge checks that try succeeds at the value in a row of the table, and that at
// one more it fails with an error that contains wantErr.
func Edge(t *testing.T, row, wantErr string, try func(n int) error) {
	t.Helper()
	Near(t, row, 0, wantErr, try)
}

// Near is Edge for a limit that is exact only to within slack.
func Near(t *testing.T, row string, slack int, wantErr string, try func(n int) error) {
	t.Helper()
	value, listed := table(t)[row]
	if !listed || os.Getenv(childVariable) == "" {
		t.Fatalf("%q needs a row in docs/limits.md, and a test that calls RunCapped", row)
	}
	began := time.Now()
	if err := try(value - slack); err != nil {
		t.Errorf("%s, at %d: %.300v", row, value-slack, err)
	}
	runtime.GC()
	if err := try(value + slack + 1); err == nil || !strings.Contains(err.Error(), wantErr) {
		t.Errorf("%s, at %d: got %.300v, want %q", row, value+slack+1, err, wantErr)
	}
	runtime.GC()
	t.Logf("%s: %v", row, time.Since(began).Round(time.Millisecond))
}

// root is the module's folder. It is found at startup, before a test can change the working directory.
var root = findRoot()

func findRoot() string {
	dir, _ := os.Getwd() // without it, no page is found, which fails the test
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

var rowPattern = regexp.MustCompile(`^\| (.+?) \| ([\d,]+)(| bytes| KiB| MiB) \| \S.* \|.*\|$`)

// table returns the value of each row, by the words in its first column.
func table(t *testing.T) map[string]int {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(root, "docs", "limits.md"))
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]int{}
	for line := range strings.SplitSeq(string(page), "\n") {
		if !strings.HasPrefix(line, "| ") || strings.HasPrefix(line, "| Limit |") || strings.HasPrefix(line, "| **") {
			continue
		}
		cells := rowPattern.FindStringSubmatch(line)
		if cells == nil || values[cells[1]] != 0 {
			t.Fatalf("docs/limits.md has this row twice, or in another form than the rest: %s", line)
		}
		number, _ := strconv.Atoi(strings.ReplaceAll(cells[2], ",", "")) // digits alone
		values[cells[1]] = number << map[string]int{" KiB": 10, " MiB": 20}[cells[3]]
	}
	return values
}
