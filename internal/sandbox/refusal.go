package sandbox

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"crux/internal/fileutil"
)

// pathLookBack is how many lines above an error its path may stand, as it does in a chain of causes.
const pathLookBack = 3

var (
	// refusalText matches the errors that Landlock and sandbox-exec cause.
	refusalText = lazyPattern(`(?i)permission denied|operation not permitted|AccessDenied|\bEACCES\b|` +
		`cross-device link|unable to open database file|readonly database`)
	// scriptPrefix matches the script and the line number with which a shell starts an error.
	scriptPrefix = lazyPattern(`^\S+: ?(?:line )?\d+: `)
	// pathText matches a path in quotes, or one that runs up to a colon, a bracket or the end.
	pathText = lazyPattern("['\"‘`]([^'\"’`\\s]*/[^'\"’`]*)['\"’`]" + `|(?:^|[\s=])(\.{0,2}/[^:(]*[^:(\s])`)
)

func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Refusal reads the output of a command that failed in dir. If the sandbox has kept it from writing a path,
// Refusal says which, and how to allow it. Otherwise it returns "".
func (s *Sandbox) Refusal(output, dir string) string {
	const howToAllow = "to sandbox.writable in the team file, and run `crux reload`"
	path := s.refusedPath(output, dir)
	switch {
	case path == "" && refusalText().MatchString(output):
		return "The sandbox may have kept it from writing a file. If so, add that file's folder " + howToAllow
	case path == "":
		return ""
	case isInAny(s.Repository, fileutil.Resolve(path)):
		return fmt.Sprintf("The sandbox kept it from writing %s, which is in the user's repository. "+
			"If it needs that, change the command, or remove `sandbox: true`", path)
	}
	return fmt.Sprintf("The sandbox kept it from writing %s. If it needs that, add the path or the tool's own folder %s", path, howToAllow)
}

// refusedPath returns the last such path, since a tool may get past earlier ones.
func (s *Sandbox) refusedPath(output, dir string) string {
	lines := strings.Split(output, "\n")
	for i, line := range slices.Backward(lines) {
		if !refusalText().MatchString(line) {
			continue
		}
		path := lastPath(lines[max(i-pathLookBack, 0) : i+1])
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if !s.Allows(path) && userCanWrite(path) {
			return path
		}
	}
	return ""
}

func lastPath(lines []string) string {
	for _, line := range slices.Backward(lines) {
		found := pathText().FindAllStringSubmatch(scriptPrefix().ReplaceAllString(line, ""), -1)
		if len(found) > 0 {
			last := found[len(found)-1]
			return cmp.Or(last[1], last[2])
		}
	}
	return ""
}

// userCanWrite reports whether a path could be written or created outside the sandbox.
func userCanWrite(path string) bool {
	for !fileutil.Exists(path) {
		path = filepath.Dir(path)
	}
	return unix.Access(path, unix.W_OK) == nil
}
