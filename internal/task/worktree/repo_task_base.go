package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/pkg/types"
)

// ProblemOfBase says why a task cannot have a branch as its base, as the end of a sentence. It returns "" if it
// can. If remote is not "", it is enough that git knows of the branch on that remote.
func (r *Repo) ProblemOfBase(ctx context.Context, base, remote string) (string, error) {
	const remotes = "refs/remotes/"
	if IsTaskBranch(base) {
		return "which is a task's branch; to build on that task, come after it", nil
	}
	out, err := r.git.Output(ctx, "for-each-ref", "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)", heads, remotes)
	if err != nil {
		return "", err
	}
	refs := strings.Fields(out)
	if slices.Contains(refs, heads+base) || remote != "" && slices.Contains(refs, remotes+remote+"/"+base) {
		return "", nil
	}
	for _, ref := range refs {
		tracking, isRemote := strings.CutPrefix(ref, remotes)
		_, branch, _ := strings.Cut(tracking, "/")
		switch {
		case !isRemote:
		case tracking == base:
			return "which is a remote's branch; write " + branch, nil
		case branch == base:
			return fmt.Sprintf("which is only on a remote; make it with `git branch --track %s %s`",
				types.ShellWord(branch), types.ShellWord(tracking)), nil
		}
	}
	if remote != "" {
		return fmt.Sprintf("which does not exist; if %s has it, run `git fetch %s`", remote, types.ShellWord(remote)), nil
	}
	return fmt.Sprintf("which does not exist; make it with `git branch %s COMMIT`, or name another", types.ShellWord(base)), nil
}

// AdoptBase has GuardBase accept a branch as it is now. Until a task names it, an agent may be asked to commit there.
func (r *Repo) AdoptBase(base string) error {
	moves := readReflog(r.reflogPath(base))
	if len(moves) == 0 {
		return nil
	}
	return fileutil.Replace(r.adoptedFile(base), fmt.Append(nil, moves[len(moves)-1]), 0o600)
}

func (r *Repo) adoptedFile(base string) string {
	return r.project.State("adopted-" + project.Key(base))
}

// movesSinceAdopted returns the entries of a base's reflog that GuardBase may undo.
func (r *Repo) movesSinceAdopted(base string) []reflogEntry {
	moves := readReflog(r.reflogPath(base))
	adopted := readText(r.adoptedFile(base))
	if adopted == "" {
		return moves
	}
	return moves[slices.IndexFunc(moves, func(move reflogEntry) bool { return fmt.Sprint(move) == adopted })+1:]
}
