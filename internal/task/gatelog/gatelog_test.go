package gatelog

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/internal/project"
	"crux/pkg/types"
)

func record(folder, output string, failure error) (excerpt string) {
	w := Create(folder, "test", "make test")
	fmt.Fprint(w, output)
	excerpt = w.End(failure)
	return excerpt
}

func textOf(t *testing.T, folder string, number int) string {
	t.Helper()
	run, err := Read(folder, time.Time{}, number)
	if err != nil {
		t.Fatal(err)
	}
	return run.Text()
}

func TestRunsAreKeptInOrderAndPrivate(t *testing.T) {
	folder := Folder(project.Project(t.TempDir()), "../t1")
	record(folder, "an earlier task's\n", nil)
	created := time.Now()
	whole := numbered(5000, "line %d\n")
	record(folder, whole, errExit)
	record(folder, "fine", nil)
	record(folder, "half", context.Canceled)

	runs := List(folder, created)
	if len(runs) != 3 || types.MostRelevantRun(runs).Number != 2 {
		t.Fatalf("%+v", runs)
	}
	wantContains(t, textOf(t, folder, 2), "test failed after", "(exit status 1)\n$ make test\n"+whole)
	wantContains(t, textOf(t, folder, 3), "test passed in", "\nfine\n")
	wantContains(t, textOf(t, folder, 4), "test was cut off", "\nhalf\n")
	if _, err := Read(folder, created, 1); err == nil {
		t.Error("an earlier task's run was read")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, path := range append(paths, folder) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}

func TestARunReadsWhileItGoesOnAndAfterAKill(t *testing.T) {
	folder := t.TempDir()
	w := Create(folder, "test", "make test")
	fmt.Fprint(w, "first\na long progress line")
	fmt.Fprint(w, "\rtest_hangs ")
	wantContains(t, textOf(t, folder, 1), "test is running\n$ make test\nfirst\ntest_hangs \n")
	w.file.Close() // all that a kill does
	wantContains(t, textOf(t, folder, 1), "test was cut off\n$ make test\nfirst\ntest_hangs \n")
}

func TestSecretsAreNotStored(t *testing.T) {
	const secret = "hunter2-hunter2"
	t.Setenv("DB_PASSWORD", secret)
	t.Setenv("DEPLOY_KEY", "first-hunter2\nsecond-hunter2\n")
	folder := t.TempDir()
	w := Create(folder, "test", "login "+secret)
	for _, c := range "is " + secret + "\nhunt\x1b[1mer2-hunter2\nfirst-hunter2\nsecond-hunter2\nghp_hunter2hunter2hunter2\n" {
		fmt.Fprintf(w, "%c", c)
	}
	for range 20_000 { // one line, which is cut somewhere
		fmt.Fprint(w, "."+secret)
	}
	excerpt := w.End(errExit)
	text := textOf(t, folder, 1)
	wantContains(t, text, "$ login [redacted]\nis [redacted]\n")
	if at := strings.Index(text+excerpt, "hunt"); at >= 0 {
		t.Errorf("%.50s", (text + excerpt)[at:])
	}
}

func TestALogThatCannotBeWrittenFailsNoGate(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{file, t.TempDir()} {
		w := Create(folder, "test", "make test")
		fmt.Fprint(w, "start\n")
		w.file.Close() // each write now fails, as on a full disk
		_, writeErr := fmt.Fprint(w, "the cause\n")
		excerpt := w.End(errExit)
		if writeErr != nil || excerpt != "start\nthe cause\n(exit status 1)" {
			t.Error(writeErr, excerpt)
		}
		if folder != file {
			wantContains(t, textOf(t, folder, 1), "failed after", "start\n[the rest could not be written")
		}
	}
}

func TestPruneSparesOpenTasksAndYoungRuns(t *testing.T) {
	p := project.Project(t.TempDir())
	old := time.Now().Add(-2 * time.Hour)
	for _, task := range []string{"open", "ended", "retried"} {
		folder := Folder(p, task)
		record(folder, "old", nil)
		for _, path := range []string{LogPath(folder, 1), recordPath(folder, 1)} {
			if err := os.Chtimes(path, old, old); err != nil {
				t.Fatal(err)
			}
		}
	}
	record(Folder(p, "retried"), "young", nil)
	if err := Prune(p, time.Now().Add(-time.Hour), []string{"open"}); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(runNumbers(Folder(p, "open")), runNumbers(Folder(p, "retried"))); got != "[1] [2]" {
		t.Error(got)
	}
	if _, err := os.Stat(Folder(p, "ended")); err == nil {
		t.Error("an ended task's folder stays")
	}
}
