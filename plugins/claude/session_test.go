package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"crux/plugins"
)

func TestCurrentSessionIsThatOfTheSameProcessAndFolder(t *testing.T) {
	getenv, workdir := withTranscript(t), t.TempDir()
	sessions := filepath.Join(configDir(getenv), "sessions")
	if err := os.Mkdir(sessions, 0o700); err != nil {
		t.Fatal(err)
	}
	for pid, cwd := range map[int]string{1: workdir, 2: workdir, 3: sessions, 4: "/gone"} {
		if err := os.WriteFile(fmt.Sprintf("%s/%d.json", sessions, pid), fmt.Appendf(nil, `{"sessionId": "s%d", "cwd": %q}`, pid, cwd), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for pid, want := range map[int]string{1: "s1", 2: "s2", 3: "", 4: "", 5: ""} {
		if got, ok := New().CurrentSession(plugins.Probe{Getenv: getenv, Workdir: workdir, PID: pid}); got != want || ok != (want != "") {
			t.Errorf("process %d: session %q, %v; want %q", pid, got, ok, want)
		}
	}
}
