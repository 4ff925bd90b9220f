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

// cacheTTL is how long an agent that was found is not looked for again.
const cacheTTL = time.Minute

// ignoredVariables variables differ between shells and between members of a team, and
// say nothing of where an agent is.
var ignoredVariables = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE",
	proc.MarkVariable, project.RootVariable, project.AgentVariable, project.TokenVariable,
}

// cacheEntry is a file of the cache. Its age is the file's.
type cacheEntry struct {
	Fingerprint
	Name string `json:"name"`
	// IsFile says that the process path was a file, which a script need not report.
	IsFile bool `json:"is_file"`
}

// Cached is Fresh, unless any crux of this user has found the agent in the last
// minute, with the same script and environment. It gives the script longer.
func Cached(ctx context.Context, script catalog.Script) (Fingerprint, error) {
	found, err := loadOrRefreshEntry(ctx, script, requiredFingerprintTimeout)
	return found.Fingerprint, err
}

// FreshFingerprint runs a script's fingerprint, and brings the cache up to date.
func FreshFingerprint(ctx context.Context, script catalog.Script) (Fingerprint, error) {
	found, err := refreshEntry(ctx, script, fingerprintTimeout)
	return found.Fingerprint, err
}

func loadOrRefreshEntry(ctx context.Context, script catalog.Script, timeout time.Duration) (last cacheEntry, err error) {
	if path := cacheFile(script); isRecent(path) {
		data, _ := os.ReadFile(path) // what cannot be read is not JSON
		if json.Unmarshal(data, &last) == nil && last.Available && (!last.IsFile || exists(last.ProcessPath)) {
			return last, nil
		}
	}
	return refreshEntry(ctx, script, timeout)
}

// refreshEntry ignores a cache that cannot be written, which costs only time.
func refreshEntry(ctx context.Context, script catalog.Script, timeout time.Duration) (cacheEntry, error) {
	ctx, cancel := withTimeout(ctx, timeout)
	defer cancel()
	found, err := runFingerprint(ctx, script)
	path := cacheFile(script)
	if path == "" {
		return found, err
	}
	if err != nil || !found.Available {
		_ = os.Remove(path)
		return found, err
	}
	stale, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.json"))
	for _, old := range slices.DeleteFunc(stale, isRecent) {
		_ = os.Remove(old)
	}
	found.IsFile = exists(found.ProcessPath)
	data, _ := json.Marshal(found)
	_ = catalog.WriteFile(path, string(data), 0o600)
	return found, nil
}

// runFingerprint gets a script's name and its fingerprint from one worker.
func runFingerprint(ctx context.Context, script catalog.Script) (found cacheEntry, err error) {
	w, err := startWorker(ctx, script, inspectionSettings(script), nil)
	if err != nil {
		return found, err
	}
	defer w.kill()
	described, _ := w.call(ctx, request{Op: opDescribe}) // a fingerprint needs no name
	_ = json.Unmarshal(described.JSON, &found)
	answer, err := w.call(ctx, request{Op: opFingerprint})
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
		return slices.Contains(ignoredVariables, name)
	})
	slices.Sort(env)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", script.Path, script.Source, env))
	return filepath.Join(base, "crux", "fingerprints", fmt.Sprintf("%x.json", sum[:16]))
}

// isRecent is false for a time in the future, as after the clock was set back.
func isRecent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < cacheTTL && time.Until(info.ModTime()) < time.Second
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
