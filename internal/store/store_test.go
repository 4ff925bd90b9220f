package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/pkg/types"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func tempPath(t *testing.T) string { return filepath.Join(t.TempDir(), "crux.db") }

func message(seq int64, text string) *Message {
	return &Message{Seq: seq, Message: types.Message{ID: MessageID(seq), Text: text, Status: types.StatusQueued}}
}

func add(t *testing.T, s *Store, messages ...*Message) {
	t.Helper()
	must(t, s.Commit(&Batch{Added: messages}))
}

func ids(messages []*Message) string {
	var list []string
	for _, m := range messages {
		list = append(list, m.ID)
	}
	return strings.Join(list, " ")
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestAnyPathWorksAndIsPrivate(t *testing.T) {
	for _, name := range []string{"a b", "what?mode=ro", "c#", "100%25", "é'\""} {
		t.Run(name, func(t *testing.T) {
			parent := t.TempDir()
			dir := filepath.Join(parent, name)
			must(t, os.Mkdir(dir, 0o700))
			add(t, open(t, filepath.Join(dir, "crux.db")), message(1, "hello"))
			for _, file := range []string{"crux.db", "crux.db-wal", "crux.db-shm"} {
				info, err := os.Stat(filepath.Join(dir, file))
				must(t, err)
				if info.Size() == 0 || info.Mode().Perm() != 0o600 {
					t.Errorf("%s has %d bytes and mode %v", file, info.Size(), info.Mode())
				}
			}
			if beside, _ := os.ReadDir(parent); len(beside) != 1 {
				t.Errorf("files were made outside the folder: %v", beside)
			}
		})
	}
}

func TestARelativePathWorks(t *testing.T) {
	t.Chdir(t.TempDir())
	add(t, open(t, "crux.db"), message(1, "hello"))
}

func TestCommitsAreSynced(t *testing.T) {
	var mode string
	var synchronous int
	must(t, open(t, tempPath(t)).writer.forEachRow(`SELECT * FROM pragma_journal_mode, pragma_synchronous`, nil, scanRow(&mode, &synchronous)))
	if mode != "wal" || synchronous != 2 {
		t.Errorf("journal_mode %s, synchronous %d; want wal and FULL", mode, synchronous)
	}
}

// copyAsCrashed returns a copy of an open store's files, as a crash would leave them.
func copyAsCrashed(t *testing.T, path string) string {
	t.Helper()
	left := tempPath(t)
	for _, suffix := range []string{"", "-wal"} {
		must(t, os.WriteFile(left+suffix, readFile(t, path+suffix), 0o600))
	}
	return left
}

func TestACrashLosesNoCommit(t *testing.T) {
	path := tempPath(t)
	add(t, open(t, path), message(1, "hello"))
	snapshot, err := open(t, copyAsCrashed(t, path)).Snapshot()
	if err != nil || ids(snapshot.Open) != "m1" {
		t.Errorf("after the crash: %q, %v", ids(snapshot.Open), err)
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	_, err := s.writer.exec(`PRAGMA user_version = 99`)
	must(t, err)
	left := copyAsCrashed(t, path) // only its WAL knows the version
	must(t, s.Close())

	for name, files := range map[string][]string{"closed": {path}, "crashed": {left, left + "-wal"}} {
		before := map[string][]byte{}
		for _, file := range files {
			before[file] = readFile(t, file)
		}
		if _, err := Open(files[0]); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "upgrade crux") {
			t.Errorf("%s: %v", name, err)
		}
		for _, file := range files {
			if !bytes.Equal(before[file], readFile(t, file)) {
				t.Errorf("%s: %s has changed", name, filepath.Base(file))
			}
		}
	}
}

func TestADamagedStoreIsRefusedUntouched(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	add(t, s, message(1, "hello"))
	must(t, s.Close())
	good := readFile(t, path)
	const page, versionAt = 4096, 60
	for name, data := range map[string][]byte{
		"not a database":   bytes.Repeat([]byte("text "), 1000),
		"cut short":        good[:2*page],
		"pages lost":       append(bytes.Clone(good[:page]), make([]byte, len(good)-page)...),
		"negative version": append(append(bytes.Clone(good[:versionAt]), 0xff), good[versionAt+1:]...),
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t)
			must(t, os.WriteFile(path, data, 0o600))
			s, err := Open(path)
			if err == nil {
				_, err = s.Snapshot()
				must(t, s.Close())
			}
			if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), "crux reset") {
				t.Errorf("the error names no file or no way out: %v", err)
			}
			if !bytes.Equal(data, readFile(t, path)) {
				t.Error("the file has changed")
			}
		})
	}
}

func TestEveryEarlierFormatOpensWhole(t *testing.T) {
	for version := 1; version < len(migrations); version++ {
		path := tempPath(t)
		old := connect(path, "")
		_, err := old.Exec(strings.Join(migrations[:version], "") + fmt.Sprintf(`PRAGMA user_version = %d;
			INSERT INTO messages (seq, key, sender, address, agent, thread, hops, type, priority, status, raw, created, updated, routing, error, text, reply)
			VALUES (1, '', 'user', 'a', 'a', 'm1', 0, 'task', 'normal', 'queued', 0, 1, 1, '{"Queue": {"Name": "a"}}', '', 'from before', '')`, version))
		must(t, errors.Join(err, old.Close()))

		s := open(t, path)
		must(t, s.Commit(&Batch{Tasks: []*Task{{Task: types.Task{ID: "t1"}, Progress: Progress{Seq: 1, Step: "queued"}}}}))
		found, err := s.Messages(types.MessageFilter{Search: "before"})
		must(t, err)
		tasks, err := s.Tasks()
		must(t, err)
		if ids(found) != "m1" || found[0].Queue.Name != "a" || len(tasks) != 1 || tasks[0].Progress.Step != "queued" {
			t.Errorf("format %d gave %+v and %+v", version, found, tasks)
		}
	}
}

// Linux has no such call, so all that can be seen here is that SQLite is told to make it.
func TestCommitsGoPastTheDrivesCacheOnMacOS(t *testing.T) {
	var on bool
	must(t, open(t, tempPath(t)).writer.forEachRow(`PRAGMA fullfsync`, nil, scanRow(&on)))
	if !on {
		t.Error("fullfsync is off")
	}
}
