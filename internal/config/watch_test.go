package config

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"
)

// awaitSignal waits for a signal after which the file holds want.
func awaitSignal(t *testing.T, saves <-chan struct{}, path, want string) {
	t.Helper()
	for {
		select {
		case <-saves:
			if got, _ := os.ReadFile(path); string(got) == want {
				return
			}
		case <-time.After(time.Minute):
			t.Fatalf("no signal for %q", want)
		}
	}
}

func TestWatchSurvivesEveryWayToSave(t *testing.T) {
	path := newProject(t, "")
	saves, err := Watch(t.Context(), path)
	must(t, err)

	write(t, path, "in place")
	awaitSignal(t, saves, path, "in place")
	for _, text := range []string{"renamed", "renamed again"} {
		must(t, os.Rename(write(t, path+".tmp", text), path))
		awaitSignal(t, saves, path, text)
	}
	must(t, os.Remove(path))
	awaitSignal(t, saves, path, "")
	write(t, path, "created")
	awaitSignal(t, saves, path, "created")
}

func TestWatchFollowsALink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	first := newProject(t, "")
	must(t, os.Symlink(first, path))
	saves, err := Watch(t.Context(), path)
	must(t, err)

	must(t, os.Rename(write(t, first+".tmp", "renamed"), first))
	awaitSignal(t, saves, path, "renamed")
	must(t, os.Remove(first))
	awaitSignal(t, saves, path, "")
	write(t, first, "back")
	awaitSignal(t, saves, path, "back")

	second := newProject(t, "elsewhere")
	must(t, os.Remove(path))
	must(t, os.Symlink(second, path))
	awaitSignal(t, saves, path, "elsewhere")
	write(t, second, "edited there")
	awaitSignal(t, saves, path, "edited there")
}

func TestWatchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	saves, err := Watch(ctx, newProject(t, ""))
	cancel()
	must(t, err)
	if _, open := <-saves; open {
		t.Error("a signal with no save")
	}
	if _, err := Watch(t.Context(), filepath.Join(t.TempDir(), "missing", "config.yaml")); err == nil {
		t.Error("watching a missing folder succeeded")
	}
}

// The clock here is synctest's, so a signal that never comes can be seen.
func TestWatchSignalsOncePerBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The folder is not there, so the watcher never asks the system for it.
		dir := filepath.Join(t.TempDir(), ".crux")
		w := &watcher{path: filepath.Join(dir, "config.yaml"), link: filepath.Join(dir, "config.yaml")}
		events, saves := make(chan fsnotify.Event), make(chan struct{}, 10)
		go w.run(t.Context(), events, nil, saves)
		signals := func(name string, ops ...fsnotify.Op) (count int) {
			for _, op := range ops {
				events <- fsnotify.Event{Name: filepath.Join(dir, name), Op: op}
			}
			for {
				select {
				case <-saves:
					count++
				case <-time.After(time.Hour):
					return count
				}
			}
		}
		equal(t, signals("state", fsnotify.Create, fsnotify.Write), 0)
		equal(t, signals("config.yaml.swp", fsnotify.Write), 0)
		equal(t, signals("config.yaml", fsnotify.Chmod), 0)
		equal(t, signals("config.yaml", fsnotify.Rename, fsnotify.Create, fsnotify.Write, fsnotify.Write), 1)
		equal(t, signals("config.yaml", fsnotify.Write), 1)
	})
}
