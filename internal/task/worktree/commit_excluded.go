package worktree

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// excludedPath is a file or a folder in an agent's worktree that no commit takes. It stays
// there from task to task, so the notes say whose it is.
type excludedPath struct {
	Reason exclusion `json:"Reason"`
	// Fingerprint changes when somebody works on it.
	Fingerprint string `json:"State"`
	// Branch is that of the task which changed it last; "" for a set-up.
	Branch string `json:"Branch"`
	// IsNew says that the same task has made it.
	IsNew bool `json:"New"`
}

// exclusion says why something is in no commit.
type exclusion string

const (
	excludedSecret    exclusion = "a secret"
	excludedGenerated exclusion = "installed or generated"
	excludedCache     exclusion = "a cache"
	excludedIgnored   exclusion = "git ignores it"
	excludedClone     exclusion = "a clone of another repository"
	excludedUnstaged  exclusion = "a submodule that is not at the commit that was staged"
	// excludedInSubmodule keeps a task from being merged, and notExcluded is a submodule with nothing to tell.
	excludedInSubmodule exclusion = "work inside a submodule"
	notExcluded         exclusion = ""
)

// noTask stands for a branch, in work that somebody did outside any task.
const noTask = "-"

// mayBeWork reports a reason for which something may be all there is of somebody's work.
func (r exclusion) mayBeWork() bool {
	return r != excludedGenerated && r != excludedCache && r != excludedUnstaged && r != notExcluded
}

// recordExcluded notes what lies loose now. What has changed since the last look is branch's.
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

// isExcludedIn reports a path that is among the loose ones, or in such a folder.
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

// findSecretsAndGenerated returns the secrets and the generated files and folders among new paths. A
// folder that start has is the project's own, and so is what a .gitignore names with a !.
func (w *worktree) findSecretsAndGenerated(ctx context.Context, paths []string, start string) (map[string]excludedPath, error) {
	found := map[string]excludedPath{}
	checked := map[string]bool{} // by folder: whether it is left out
	for _, path := range paths {
		inside, err := w.excludeGeneratedParent(ctx, path, start, checked, found)
		if err != nil {
			return nil, err
		}
		if inside {
			continue
		}
		why := fileExclusion(filepath.Join(w.git.Dir, path))
		if why == "" {
			continue
		}
		wanted, err := w.isUnignored(ctx, path)
		if err != nil {
			return nil, err
		}
		if !wanted {
			found[path] = excludedPath{Reason: why, Fingerprint: fingerprint(filepath.Join(w.git.Dir, path))}
		}
	}
	return found, nil
}

// Unwanted returns the secrets and the generated files that a change adds.
func (r *Repo) Unwanted(ctx context.Context, change Change) ([]string, error) {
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

// keepMovedFiles takes out of unwanted what start has under a path that is gone, or its move
// would be merged as a deletion. deleted has the deletions that are not staged.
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
			blob, _ := w.git.Output(ctx, "hash-object", "--", path) // it may be a link
			moved = blob != "" && strings.Contains(blobs, blob) && !strings.Contains(blobs+"\n", blob+" 0\n")
		}
		if moved {
			delete(unwanted, path)
		}
	}
	return nil
}

// excludeGeneratedParent judges the folders above a path, from the top, and adds a generated one to found.
func (w *worktree) excludeGeneratedParent(
	ctx context.Context, path, start string, checked map[string]bool, found map[string]excludedPath,
) (bool, error) {
	for end := range len(path) {
		if path[end] != '/' {
			continue
		}
		dir := path[:end]
		if _, ok := checked[dir]; !ok {
			why, err := w.newFolderExclusion(ctx, dir, start)
			if err != nil {
				return false, err
			}
			checked[dir] = why != ""
			if why != "" {
				found[dir+"/"] = excludedPath{Reason: why, Fingerprint: fingerprint(filepath.Join(w.git.Dir, dir))}
			}
		}
		if checked[dir] {
			return true, nil
		}
	}
	return false, nil
}

func (w *worktree) newFolderExclusion(ctx context.Context, dir, start string) (exclusion, error) {
	why := folderExclusion(w.git.Dir, dir)
	if why == "" {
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
	return why, err
}

// isUnignored reports a path that a .gitignore names with a !.
func (w *worktree) isUnignored(ctx context.Context, path string) (bool, error) {
	g := w.scratchGit().WithPaths([]string{"./" + path})
	g.Env = []string{"GIT_LITERAL_PATHSPECS=0"}                                    // which this command refuses
	match, err := g.List(ctx, "check-ignore", "-z", "-v", "--no-index", "--stdin") // SOURCE LINE PATTERN PATH
	if err != nil || len(match) != 4 || filepath.Base(match[0]) != ".gitignore" {
		return false, err
	}
	// A list of all that is wanted, as in "*" and "!*.*", names no secret in particular.
	pattern, negated := strings.CutPrefix(match[2], "!")
	return negated && strings.Trim(pattern, "*./") != "", nil
}

// ignoredWork returns the ignored paths that may be work: no tool is known to make them.
func (w *worktree) ignoredWork(paths []string) map[string]excludedPath {
	found := map[string]excludedPath{}
	for _, path := range paths {
		// Some tools put a .gitignore in their folder, of which git then lists each file.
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
