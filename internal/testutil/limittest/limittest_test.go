package limittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestEveryRowHasATest(t *testing.T) {
	untested := table(t)
	if len(untested) == 0 {
		t.Fatal("docs/limits.md has no rows")
	}
	for _, folders := range []string{"cmd/*", "internal/*", "internal/*/*"} {
		paths, _ := filepath.Glob(filepath.Join(root, folders, "limits*_test.go"))
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, call := range regexp.MustCompile(`(?m)^\tlimittest\.(?:Edge|Near)\(t, "(.+?)", `).FindAllSubmatch(source, -1) {
				delete(untested, string(call[1]))
			}
		}
	}
	for row := range untested {
		t.Errorf("no limits_test.go tests the row %q", row)
	}
}

func TestTheCapOnMemoryHolds(t *testing.T) {
	if os.Getenv(childVariable) != "" {
		RunCapped(t, 64)
		runtime.KeepAlive(make([]byte, 65<<20))
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	if said, err := child.CombinedOutput(); err == nil || !strings.Contains(string(said), "may take 64") {
		t.Errorf("%v: %s", err, said)
	}
}
