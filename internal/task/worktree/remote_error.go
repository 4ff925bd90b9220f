package worktree

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/task/forge"
	"crux/pkg/types"
)

// remoteFixes has, in order, the words of git or of a forge that only a person can do something about.
// REMOTE stands for the remote's name. Any other failure counts as an outage.
var remoteFixes = []struct {
	words []string
	fix   string
}{
	{
		[]string{"without `workflow` scope", "without `workflows` permission"},
		"give the token the right to change workflows",
	},
	{
		[]string{"is archived", "was archived"},
		"have the repository's admin take it out of the archive",
	},
	{
		[]string{"protected branch", "protected ref", "is protected", "creations being restricted", "cannot force-push"},
		"have the repository's admin exempt the branches crux/** from its protection",
	},
	{
		[]string{
			"authentication failed", "could not read username", "could not read password", "permission denied", "permission to ",
			"error: 401", "error: 403", "unauthorized", "host key verification failed",
		},
		"it refuses the credentials, so renew the token or give it write access, or see that `git push REMOTE` works for you without a prompt",
	},
	{
		[]string{"does not appear to be a git repository", "repository not found", "' not found", "certificate"},
		"check `git ls-remote REMOTE`, or name another remote as forge.remote",
	},
	{
		[]string{"[remote rejected]"},
		"change what it objects to, or the rule",
	},
}

// explainRemoteError turns git's failure to do something on a remote into a cause and a fix.
func explainRemoteError(remote, action string, err error) *forge.Error {
	var lines []string
	for line := range strings.Lines(err.Error()) {
		line = strings.TrimSpace(strings.ReplaceAll(line, "remote:", ""))
		isNoise := line == "" || strings.HasPrefix(line, "hint:") || strings.HasPrefix(line, "error: failed to push some refs")
		if !isNoise {
			lines = append(lines, line)
		}
	}
	said := strings.Join(strings.Fields(types.StripControls(strings.Join(lines, " "))), " ")
	explained := &forge.Error{Cause: fmt.Sprintf("%s did not let crux %s: %s", remote, action, types.Truncate(said, 1500))}
	isSaid := func(word string) bool { return strings.Contains(strings.ToLower(said), word) }
	for _, known := range remoteFixes {
		if slices.ContainsFunc(known.words, isSaid) {
			explained.Fix = strings.ReplaceAll(known.fix, "REMOTE", types.ShellWord(remote))
			break
		}
	}
	return explained
}
