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
	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/project"
)

// cacheTTL is how long a cached fingerprint stays valid.
const cacheTTL = time.Minute

// ignoredVariables are left out of the cache key. They differ between shells and between the agents of a team,
// and do not affect where an agent is installed.
var ignoredVariables = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE",
	proc.MarkVariable, project.RootVariable, project.AgentVariable, project.TokenVariable, project.PortVariable,
}

// cacheEntry is the content of one cache file. Its age is the file's modification time.
type cacheEntry struct {
	Fingerprint
	Name string `json:"name"`
	// IsFile is true if ProcessPath existed when the entry was written. A script may report a path that is not
	// a file.
	IsFile bool `json:"is_file"`
}

// CachedFingerprint returns the script's fingerprint. It uses the cache if any crux process of this user has
// found the agent in the last minute, with the same script and environment. Otherwise it runs the script, with
// a longer timeout than FreshFingerprint.
func CachedFingerprint(ctx context.Context, script catalog.Script) (Fingerprint, error) {
	found, err := loadOrRefreshEntry(ctx, script, requiredFingerprintTimeout)
	return found.Fingerprint, err
}

// FreshFingerprint runs the script's fingerprint function and updates the cache.
func FreshFingerprint(ctx context.Context, script catalog.Script) (Fingerprint, error) {
	found, err := refreshEntry(ctx, script, fingerprintTimeout)
	return found.Fingerprint, err
}

func loadOrRefreshEntry(ctx context.Context, script catalog.Script, timeout time.Duration) (last cacheEntry, err error) {
	if path := cacheFile(script); isRecent(path) {
		if fileutil.ReadJSON(path, &last) == nil && last.Available && (!last.IsFile || exists(last.ProcessPath)) {
			return last, nil
		}
	}
	return refreshEntry(ctx, script, timeout)
}

// refreshEntry runs the fingerprint and caches it if the agent was found. It ignores errors in writing the
// cache, which only cost time later.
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

// runFingerprint uses one worker to get both the script's name and its fingerprint.
func runFingerprint(ctx context.Context, script catalog.Script) (found cacheEntry, err error) {
	w, err := startWorker(ctx, script, inspectionSettings(script), nil)
	if err != nil {
		return found, err
	}
	defer w.kill()
	described, _ := w.call(ctx, request{Op: opDescribe}) // the fingerprint is valid without a name
	_ = json.Unmarshal(described.JSON, &found)
	answer, err := w.call(ctx, request{Op: opFingerprint})
	if err == nil {
		err = json.Unmarshal(answer.JSON, &found.Fingerprint)
	}
	return found, err
}

// cacheFile returns the path of the script's cache file, or "" if the user has no cache folder. The name is a
// hash of the script and the whole environment, since a script can read any variable.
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

// isRecent reports whether a file is newer than cacheTTL. A time in the future, as after the clock was set
// back, does not count as recent.
func isRecent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < cacheTTL && time.Until(info.ModTime()) < time.Second
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
