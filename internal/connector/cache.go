package connector

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/internal/connector/catalog"
	"crux/internal/proc"
	"crux/internal/project"
)

// cacheLife is how long an agent that was found is not looked for again.
const cacheLife = time.Minute

// incidental variables differ between shells and between members of a team, and
// say nothing of where an agent is.
var incidental = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE",
	proc.MarkVariable, project.RootVariable, project.AgentVariable, project.TokenVariable,
}

// finding is a file of the cache. Its age is the file's.
type finding struct {
	Fingerprint
	Name string `json:"name"`
	// IsFile says that the process path was a file, which a script need not report.
	IsFile bool `json:"is_file"`
}

// Cached is Fresh, unless any crux of this user has found the agent in the last
// minute, with the same script and environment. It gives the script longer.
func Cached(ctx context.Context, script catalog.Script) (Fingerprint, error) {
	found, err := recall(ctx, script, neededLimit)
	return found.Fingerprint, err
}

// Fresh runs a script's fingerprint, and brings the cache up to date.
func Fresh(ctx context.Context, script catalog.Script) (Fingerprint, error) {
	found, err := refresh(ctx, script, fingerprintLimit)
	return found.Fingerprint, err
}

func recall(ctx context.Context, script catalog.Script, patience time.Duration) (last finding, err error) {
	if path := cacheFile(script); young(path) {
		data, _ := os.ReadFile(path) // what cannot be read is not JSON
		if json.Unmarshal(data, &last) == nil && last.Available && (!last.IsFile || exists(last.ProcessPath)) {
			return last, nil
		}
	}
	return refresh(ctx, script, patience)
}

// refresh ignores a cache that cannot be written, which costs only time.
func refresh(ctx context.Context, script catalog.Script, patience time.Duration) (finding, error) {
	ctx, cancel := limit(ctx, patience)
	defer cancel()
	found, err := search(ctx, script)
	path := cacheFile(script)
	if path == "" {
		return found, err
	}
	if err != nil || !found.Available {
		_ = os.Remove(path)
		return found, err
	}
	stale, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.json"))
	for _, old := range slices.DeleteFunc(stale, young) {
		_ = os.Remove(old)
	}
	found.IsFile = exists(found.ProcessPath)
	data, _ := json.Marshal(found)
	_ = catalog.WriteFile(path, string(data), 0o600)
	return found, nil
}

// search gets a script's name and its fingerprint from one worker.
func search(ctx context.Context, script catalog.Script) (found finding, err error) {
	w, err := startWorker(ctx, script, inspection(script), nil)
	if err != nil {
		return found, err
	}
	defer w.end()
	described, _ := w.ask(ctx, request{Op: opDescribe}) // a fingerprint needs no name
	_ = json.Unmarshal(described.JSON, &found)
	answer, err := w.ask(ctx, request{Op: opFingerprint})
	if err == nil {
		err = json.Unmarshal(answer.JSON, &found.Fingerprint)
	}
	return found, err
}

// cacheFile is named after the whole environment, since a script can read any of
// it. It is "" for a user with no cache folder.
func cacheFile(script catalog.Script) string {
	base, err := os.UserCacheDir()
	if err != nil || !filepath.IsAbs(base) {
		return ""
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(incidental, name)
	})
	slices.Sort(env)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", script.Path, script.Source, env))
	return filepath.Join(base, "crux", "fingerprints", fmt.Sprintf("%x.json", sum[:16]))
}

// young is false for a time in the future, as after the clock was set back.
func young(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < cacheLife && time.Until(info.ModTime()) < time.Second
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
