package config

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// debounceDelay is how long the file must stay unchanged before a save counts as finished.
// Editors save in steps (truncate and write, or rename and create), and the file is empty
// or missing in between.
const debounceDelay = 100 * time.Millisecond

// Watch signals once for each burst of saves to the file at path. The channel is
// closed when ctx ends.
func Watch(ctx context.Context, path string) (<-chan struct{}, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("watch the team file: %w", err)
	}
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch %s: %w", path, err)
	}
	w := &watcher{notify: notify, path: path}
	if err := w.addWatches(); err != nil {
		notify.Close()
		return nil, fmt.Errorf("watch %s: %w", path, err)
	}
	saves := make(chan struct{}, 1)
	go func() {
		defer close(saves)
		defer notify.Close()
		w.run(ctx, notify.Events, notify.Errors, saves)
	}()
	return saves, nil
}

type watcher struct {
	notify *fsnotify.Watcher
	path   string
	// link is path with its folder resolved, and target is the file that it points to.
	// They differ when the file is a symbolic link.
	link, target string
}

// addWatches watches the folders of the file and of its target. A watch on the file itself
// would end at the first save that renames another file over it.
func (w *watcher) addWatches() error {
	dir, err := filepath.EvalSymlinks(filepath.Dir(w.path))
	if err != nil {
		return err
	}
	w.link = filepath.Join(dir, filepath.Base(w.path))
	if err := w.notify.Add(dir); err != nil {
		return err
	}
	// While a link dangles, keep its last target, since the file will probably return there.
	if target, err := filepath.EvalSymlinks(w.path); err == nil {
		w.target = target
		return w.notify.Add(filepath.Dir(target))
	}
	return nil
}

func (w *watcher) run(ctx context.Context, events <-chan fsnotify.Event, errs <-chan error, saves chan<- struct{}) {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if event.Op != fsnotify.Chmod && (event.Name == w.link || event.Name == w.target) {
				settled = time.After(debounceDelay)
			}
		case err := <-errs:
			if errors.Is(err, fsnotify.ErrEventOverflow) {
				settled = time.After(debounceDelay) // a save may be among the lost events
			}
		case <-settled:
			// The link may point elsewhere now. If its folder is gone, Load reports that.
			_ = w.addWatches()
			select {
			case saves <- struct{}{}:
			default:
			}
		}
	}
}
