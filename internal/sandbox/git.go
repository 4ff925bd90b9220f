package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/pkg/types"
)

// No file rule stops a push to a server, so a confined git gets settings under which it fails. A test that
// pushes between its own temporary repositories still works.

// gitVariable is how git itself passes -c on. Unlike GIT_CONFIG_COUNT, other programs rarely replace it.
const gitVariable = "GIT_CONFIG_PARAMETERS"

const (
	// everyRepoFile is read in any repository, and projectRepoFile in the project's and its worktrees.
	everyRepoFile   = "gitconfig"
	projectRepoFile = "gitconfig-project"
)

// The longest prefix wins, so this leaves only paths and this machine's servers as they are.
const everyRepoConfig = `[url "the-sandbox-of-crux-allows-no-push://"]
	pushInsteadOf =
`

var localPrefixes = []string{"/", ".", "file://", "http://127.0.0.1", "http://localhost", "git://127.0.0.1", "git://localhost"}

// Only `git push` reads recurseSubmodules, and it stops at a bad value whatever the remote, its pushurl
// or the flags. Git LFS needs to write even for `git diff`.
const projectRepoConfig = `[push]
	recurseSubmodules = "the sandbox of crux allows no push"
[lfs]
	storage = "%s"
`

// With its storage moved, Git LFS finds the repository's files through an alternate.
const lfsConfig = `[filter "lfs"]
	process = "GIT_ALTERNATE_OBJECT_DIRECTORIES=%s git-lfs filter-process"
`

var (
	escapeValue = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	escapeGlob  = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace
)

func (s *Sandbox) gitParameters(getenv func(string) string) string {
	include := strings.ReplaceAll("include.path="+filepath.Join(s.Dir, everyRepoFile), "'", `'\''`)
	return strings.TrimSpace(getenv(gitVariable) + " '" + include + "'")
}

func (s *Sandbox) writeGitConfig(o Options) error {
	var config strings.Builder
	config.WriteString(everyRepoConfig)
	for _, prefix := range localPrefixes {
		fmt.Fprintf(&config, "[url %q]\n\tpushInsteadOf = %[1]s\n", prefix)
	}
	for _, dir := range resolveAll([]string{project.CommonGitDir(string(o.Project)), project.CommonGitDir(o.Workdir)}) {
		// The second pattern covers the worktrees and the submodules.
		for _, pattern := range []string{escapeGlob(dir), escapeGlob(dir) + "/"} {
			fmt.Fprintf(&config, "[includeIf \"gitdir:%s\"]\n\tpath = %s\n", escapeValue(pattern), projectRepoFile)
		}
	}
	projectConfig := fmt.Sprintf(projectRepoConfig, escapeValue(filepath.Join(s.Temp, "lfs")))
	if dir := project.CommonGitDir(o.Workdir); dir != "" && fileutil.Exists(filepath.Join(dir, "lfs", "objects")) {
		projectConfig += fmt.Sprintf(lfsConfig, escapeValue(types.ShellWord(filepath.Join(dir, "objects"))))
	}
	return errors.Join(
		os.WriteFile(filepath.Join(s.Dir, everyRepoFile), []byte(config.String()), 0o600),
		os.WriteFile(filepath.Join(s.Dir, projectRepoFile), []byte(projectConfig), 0o600),
	)
}
