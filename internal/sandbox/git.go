package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/fileutil/gitconfig"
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
	storage = %s
`

// With its storage moved, Git LFS finds the repository's files through an alternate.
const lfsConfig = `[filter "lfs"]
	process = %s
`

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
		for _, condition := range gitconfig.Conditions(dir) {
			fmt.Fprintf(&config, "[includeIf %s]\n\tpath = %s\n", gitconfig.Quote(condition), projectRepoFile)
		}
	}
	projectConfig := fmt.Sprintf(projectRepoConfig, gitconfig.Quote(filepath.Join(s.Temp, "lfs")))
	if dir := project.CommonGitDir(o.Workdir); dir != "" && fileutil.Exists(filepath.Join(dir, "lfs", "objects")) {
		filter := "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + types.ShellWord(filepath.Join(dir, "objects")) + " git-lfs filter-process"
		projectConfig += fmt.Sprintf(lfsConfig, gitconfig.Quote(filter))
	}
	return errors.Join(
		os.WriteFile(filepath.Join(s.Dir, everyRepoFile), []byte(config.String()), 0o600),
		os.WriteFile(filepath.Join(s.Dir, projectRepoFile), []byte(projectConfig), 0o600),
	)
}
