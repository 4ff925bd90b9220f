package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/project"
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

const everyRepoConfig = `[url "the-sandbox-of-crux-allows-no-push://"]
	pushInsteadOf = https://
	pushInsteadOf = ssh://
	pushInsteadOf = git@
`

// Only `git push` reads recurseSubmodules, and it stops at a bad value whatever the remote, its pushurl
// or the flags. Git LFS needs to write even for `git diff`.
const projectRepoConfig = `[push]
	recurseSubmodules = "the sandbox of crux allows no push"
[lfs]
	storage = "%s"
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
	for _, dir := range resolveAll([]string{project.CommonGitDir(string(o.Project)), project.CommonGitDir(o.Workdir)}) {
		// The second pattern covers the worktrees and the submodules.
		for _, pattern := range []string{escapeGlob(dir), escapeGlob(dir) + "/"} {
			fmt.Fprintf(&config, "[includeIf \"gitdir:%s\"]\n\tpath = %s\n", escapeValue(pattern), projectRepoFile)
		}
	}
	lfs := escapeValue(filepath.Join(s.Temp, "lfs"))
	return errors.Join(
		os.WriteFile(filepath.Join(s.Dir, everyRepoFile), []byte(config.String()), 0o600),
		os.WriteFile(filepath.Join(s.Dir, projectRepoFile), fmt.Appendf(nil, projectRepoConfig, lfs), 0o600),
	)
}
