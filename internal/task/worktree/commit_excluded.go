package worktree

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// excludedPath is a file or a folder in an agent's worktree that is left out of every commit. It
// stays there from task to task, so the notes record which task it belongs to.
type excludedPath struct {
	Reason exclusion `json:"Reason"`
	// Fingerprint changes whenever the file or folder does.
	Fingerprint string `json:"State"`
	// Branch is the branch of the task that changed it last, or "" if the setup command did.
	Branch string `json:"Branch"`
	// IsNew is true if that task also created it.
	IsNew bool `json:"New"`
}

// exclusion is the reason why a path is left out of commits. The texts are stored, and shown to
// agents.
type exclusion string

const (
	excludedSecret    exclusion = "a secret"
	excludedGenerated exclusion = "installed or generated"
	excludedCache     exclusion = "a cache"
	excludedIgnored   exclusion = "git ignores it"
	excludedClone     exclusion = "a clone of another repository"
	excludedUnstaged  exclusion = "a submodule that is not at the commit that was staged"
	// excludedInSubmodule blocks the task's merge.
	excludedInSubmodule exclusion = "work inside a submodule"
	// notExcluded is for a submodule with nothing to report.
	notExcluded exclusion = ""
)

// noTask is the Branch of a path that was changed outside any task.
const noTask = "-"

// mayBeWork reports whether a path that is excluded for this reason may be the only copy of
// somebody's work.
func (r exclusion) mayBeWork() bool {
	return r != excludedGenerated && r != excludedCache && r != excludedUnstaged && r != notExcluded
}

// recordExcluded stores the excluded paths in the notes. Those that have changed since the last
// call are attributed to branch.
func (w *worktree) recordExcluded(found map[string]excludedPath, branch string) {
	next := map[string]excludedPath{}
	for path, now := range found {
		before, known := w.Excluded[path]
		now.Branch = before.Branch
		now.IsNew = before.IsNew
		if !known || before.Fingerprint != now.Fingerprint {
			now.Branch = branch
			now.IsNew = !known || before.IsNew && before.Branch == branch
		}
		next[path] = now
	}
	w.Excluded = next
}

// isExcludedIn reports whether path, or a folder above it, is in found.
func isExcludedIn(found map[string]excludedPath, path string) bool {
	if len(found) == 0 {
		return false
	}
	if _, ok := found[path]; ok {
		return true
	}
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, ok := found[dir+"/"]; ok {
			return true
		}
	}
	return false
}

// findSecretsAndGenerated picks the secrets and the generated files and folders out of new paths.
// It never picks a folder that the commit start has, nor a path that a .gitignore includes with
// "!".
func (w *worktree) findSecretsAndGenerated(ctx context.Context, paths []string, start string) (map[string]excludedPath, error) {
	found := map[string]excludedPath{}
	isFolderExcluded := map[string]bool{} // whether each folder seen so far is excluded
	for _, path := range paths {
		inside, err := w.excludeGeneratedParent(ctx, path, start, isFolderExcluded, found)
		if err != nil {
			return nil, err
		}
		if inside {
			continue
		}
		reason := fileExclusion(filepath.Join(w.git.Dir, path))
		if reason == "" {
			continue
		}
		wanted, err := w.isUnignored(ctx, path)
		if err != nil {
			return nil, err
		}
		if !wanted {
			found[path] = excludedPath{Reason: reason, Fingerprint: fingerprint(filepath.Join(w.git.Dir, path))}
		}
	}
	return found, nil
}

// UnwantedFiles returns the secrets and the generated files that a change adds.
func (r *Repo) UnwantedFiles(ctx context.Context, change Change) ([]string, error) {
	added, err := r.git.List(ctx, "diff-tree", "-r", "-z", "--name-only", "-M", "--diff-filter=A", change.Start, change.Head)
	if err != nil || len(added) == 0 {
		return nil, err
	}
	g, remove, err := r.scratchIndex(ctx, change.Head)
	if err != nil {
		return nil, err
	}
	defer remove()
	if err := g.Run(ctx, "checkout-index", "-a", "-q"); err != nil {
		return nil, err
	}
	w := &worktree{repo: r, git: g, scratchIndex: g.IndexFile}
	found, err := w.findSecretsAndGenerated(ctx, added, change.Start)
	return slices.Sorted(maps.Keys(found)), err
}

// keepMovedFiles removes from unwanted the files that the commit start has under a path that is now
// gone. Otherwise moving such a file would be merged as deleting it. deleted lists the deletions
// that are not staged.
func (w *worktree) keepMovedFiles(ctx context.Context, unwanted map[string]excludedPath, deleted []string, start string) error {
	if len(unwanted) == 0 {
		return nil
	}
	staged, err := w.scratchGit().List(ctx, "diff-index", "-z", "--cached", "--name-only", "--no-renames", "--diff-filter=D", start)
	gone := slices.Concat(deleted, staged)
	if err != nil || len(gone) == 0 {
		return err
	}
	var names []string
	for _, path := range gone {
		names = append(names, start+":"+path)
	}
	blobs, err := w.git.WithLines(names).Output(ctx, "cat-file", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return err
	}
	for path := range unwanted {
		name := "/" + filepath.Base(path)
		moved := slices.ContainsFunc(gone, func(old string) bool { return strings.Contains("/"+old+"/", name+"/") })
		if !moved && !strings.HasSuffix(path, "/") {
			blob, _ := w.git.Output(ctx, "hash-object", "--", path) // this may fail for a link
			moved = blob != "" && strings.Contains(blobs, blob) && !strings.Contains(blobs+"\n", blob+" 0\n")
		}
		if moved {
			delete(unwanted, path)
		}
	}
	return nil
}

// excludeGeneratedParent reports whether path is inside a generated folder, and adds the outermost
// such folder to found. isFolderExcluded caches the answer for each folder.
func (w *worktree) excludeGeneratedParent(
	ctx context.Context, path, start string, isFolderExcluded map[string]bool, found map[string]excludedPath,
) (bool, error) {
	for end := range len(path) {
		if path[end] != '/' {
			continue
		}
		dir := path[:end]
		if _, ok := isFolderExcluded[dir]; !ok {
			reason, err := w.newFolderExclusion(ctx, dir, start)
			if err != nil {
				return false, err
			}
			isFolderExcluded[dir] = reason != ""
			if reason != "" {
				found[dir+"/"] = excludedPath{Reason: reason, Fingerprint: fingerprint(filepath.Join(w.git.Dir, dir))}
			}
		}
		if isFolderExcluded[dir] {
			return true, nil
		}
	}
	return false, nil
}

// newFolderExclusion is folderExclusion, but never excludes a folder that the commit start has or
// that a .gitignore includes.
func (w *worktree) newFolderExclusion(ctx context.Context, dir, start string) (exclusion, error) {
	reason := folderExclusion(w.git.Dir, dir)
	if reason == "" {
		return "", nil
	}
	tracked, err := w.git.Resolve(ctx, start+":"+dir)
	if err != nil || tracked != "" {
		return "", err
	}
	wanted, err := w.isUnignored(ctx, dir)
	if wanted {
		return "", nil
	}
	return reason, err
}

// isUnignored reports whether a .gitignore includes a path with a "!" pattern.
func (w *worktree) isUnignored(ctx context.Context, path string) (bool, error) {
	g := w.scratchGit().WithPaths([]string{"./" + path})
	g.Env = []string{"GIT_LITERAL_PATHSPECS=0"}                                    // check-ignore refuses literal pathspecs
	match, err := g.List(ctx, "check-ignore", "-z", "-v", "--no-index", "--stdin") // SOURCE LINE PATTERN PATH
	if err != nil || len(match) != 4 || filepath.Base(match[0]) != ".gitignore" {
		return false, err
	}
	// A catch-all pattern such as "!*.*" does not show that the user wants this particular file.
	pattern, negated := strings.CutPrefix(match[2], "!")
	return negated && strings.Trim(pattern, "*./") != "", nil
}

// ignoredWork returns the ignored paths that may be somebody's work, because no known tool creates
// them.
func (w *worktree) ignoredWork(paths []string) map[string]excludedPath {
	found := map[string]excludedPath{}
	for _, path := range paths {
		// Some tools put a .gitignore inside their folder. git then lists each file instead of the
		// folder.
		dir := filepath.Dir(strings.TrimSuffix(path, "/"))
		if folderExclusion(w.git.Dir, dir) != "" && slices.Contains(paths, dir+"/.gitignore") {
			continue
		}
		if !isToolOutput(w.git.Dir, path) && !w.hasCopiedFile(path) {
			found[path] = excludedPath{Reason: excludedIgnored, Fingerprint: fingerprint(filepath.Join(w.git.Dir, path))}
		}
	}
	return found
}

func (w *worktree) hasCopiedFile(dir string) bool {
	for path := range w.Copied {
		if strings.HasSuffix(dir, "/") && strings.HasPrefix(path, dir) {
			return true
		}
	}
	return false
}
