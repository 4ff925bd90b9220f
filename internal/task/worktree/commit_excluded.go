package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/project"
	"crux/pkg/types"
)

// loose is a file or a folder in an agent's worktree that no commit takes. It stays
// there from task to task, so the notes say whose it is.
type loose struct {
	Reason reason `json:"Reason"`
	// State changes when somebody works on it.
	State string `json:"State"`
	// Branch is that of the task which changed it last; "" for a set-up.
	Branch string `json:"Branch"`
	// New says that the same task has made it.
	New bool `json:"New"`
}

// reason says why something is in no commit.
type reason string

const (
	secret    reason = "a secret"
	generated reason = "installed or generated"
	cache     reason = "a cache"
	ignored   reason = "git ignores it"
	clone     reason = "a clone of another repository"
	unstaged  reason = "a submodule that is not at the commit that was staged"
	// inSubmodule keeps a task from being merged, and asStaged is a submodule with nothing to tell.
	inSubmodule reason = "work inside a submodule"
	asStaged    reason = ""
)

// noTask stands for a branch, in work that somebody did outside any task.
const noTask = "-"

// isWork reports a reason for which something may be all there is of somebody's work.
func (r reason) isWork() bool { return r != generated && r != cache && r != unstaged && r != asStaged }

// LeftOut is something that a task's agent has made, and its change does not have.
type LeftOut struct {
	types.LeftOut
	// Tell says that the agent should hear of it, in case the task needs it.
	Tell bool `json:"Tell"`
	// Blocks says that the task cannot be merged while it is there.
	Blocks bool `json:"Blocks"`
}

// attribute notes what lies loose now. What has changed since the last look is branch's.
func (t *tree) attribute(found map[string]loose, branch string) {
	next := map[string]loose{}
	for path, now := range found {
		before, known := t.Loose[path]
		now.Branch = before.Branch
		now.New = before.New
		if !known || before.State != now.State {
			now.Branch = branch
			now.New = !known || before.New && before.Branch == branch
		}
		next[path] = now
	}
	t.Loose = next
}

// leftOut returns what is loose of the worktree's task.
func (t *tree) leftOut() (all []LeftOut) {
	for _, path := range slices.Sorted(maps.Keys(t.Loose)) {
		entry := t.Loose[path]
		if entry.Branch != t.Branch || entry.Reason == asStaged {
			continue
		}
		all = append(all, LeftOut{
			LeftOut: types.LeftOut{Path: path, Reason: string(entry.Reason)},
			// Each build changes an ignored folder of its output, and once is enough to ask.
			Tell:   entry.Reason != cache && (entry.Reason != ignored || entry.New),
			Blocks: entry.Reason == inSubmodule,
		})
	}
	return all
}

// covered reports a path that is among the loose ones, or in such a folder.
func covered(found map[string]loose, path string) bool {
	if _, ok := found[path]; ok || len(found) == 0 {
		return ok
	}
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, ok := found[dir+"/"]; ok {
			return true
		}
	}
	return false
}

// unwanted returns the secrets and the generated files and folders among new paths. A
// folder that start has is the project's own, and so is what a .gitignore names with a !.
func (t *tree) unwanted(ctx context.Context, paths []string, start string) (map[string]loose, error) {
	found := map[string]loose{}
	judged := map[string]bool{} // by folder: whether it is left out
	for _, path := range paths {
		inside, err := t.inGeneratedFolder(ctx, path, start, judged, found)
		if err != nil {
			return nil, err
		}
		if inside {
			continue
		}
		why := fileReason(filepath.Join(t.git.dir, path))
		if why == "" {
			continue
		}
		wanted, err := t.unignored(ctx, path)
		if err != nil {
			return nil, err
		}
		if !wanted {
			found[path] = loose{Reason: why, State: stateOf(filepath.Join(t.git.dir, path))}
		}
	}
	return found, nil
}

// Unwanted returns the secrets and the generated files that a change adds.
func (r *Repo) Unwanted(ctx context.Context, change Change) ([]string, error) {
	added, err := r.git.list(ctx, "diff-tree", "-r", "-z", "--name-only", "-M", "--diff-filter=A", change.Start, change.Head)
	if err != nil || len(added) == 0 {
		return nil, err
	}
	g, remove, err := r.scratchIndex(ctx, change.Head)
	if err != nil {
		return nil, err
	}
	defer remove()
	if err := g.do(ctx, "checkout-index", "-a", "-q"); err != nil {
		return nil, err
	}
	t := &tree{repo: r, git: g, scratchIndex: g.index}
	found, err := t.unwanted(ctx, added, change.Start)
	return slices.Sorted(maps.Keys(found)), err
}

// spareMoved takes out of unwanted what start has under a path that is gone, or its move
// would be merged as a deletion. deleted has the deletions that are not staged.
func (t *tree) spareMoved(ctx context.Context, unwanted map[string]loose, deleted []string, start string) error {
	if len(unwanted) == 0 {
		return nil
	}
	staged, err := t.scratch().list(ctx, "diff-index", "-z", "--cached", "--name-only", "--no-renames", "--diff-filter=D", start)
	gone := slices.Concat(deleted, staged)
	if err != nil || len(gone) == 0 {
		return err
	}
	var names []string
	for _, path := range gone {
		names = append(names, start+":"+path)
	}
	blobs, err := t.git.with(strings.Join(names, "\n")+"\n").run(ctx, "cat-file", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return err
	}
	for path := range unwanted {
		name := "/" + filepath.Base(path)
		moved := slices.ContainsFunc(gone, func(old string) bool { return strings.Contains("/"+old+"/", name+"/") })
		if !moved && !strings.HasSuffix(path, "/") {
			blob, _ := t.git.run(ctx, "hash-object", "--", path) // it may be a link
			moved = blob != "" && strings.Contains(blobs, blob) && !strings.Contains(blobs+"\n", blob+" 0\n")
		}
		if moved {
			delete(unwanted, path)
		}
	}
	return nil
}

// inGeneratedFolder judges the folders above a path, from the top, and adds a generated one to found.
func (t *tree) inGeneratedFolder(ctx context.Context, path, start string, judged map[string]bool, found map[string]loose) (bool, error) {
	for end := range len(path) {
		if path[end] != '/' {
			continue
		}
		dir := path[:end]
		if _, ok := judged[dir]; !ok {
			why, err := t.generatedFolder(ctx, dir, start)
			if err != nil {
				return false, err
			}
			judged[dir] = why != ""
			if why != "" {
				found[dir+"/"] = loose{Reason: why, State: stateOf(filepath.Join(t.git.dir, dir))}
			}
		}
		if judged[dir] {
			return true, nil
		}
	}
	return false, nil
}

func (t *tree) generatedFolder(ctx context.Context, dir, start string) (reason, error) {
	why := folderReason(t.git.dir, dir)
	if why == "" {
		return "", nil
	}
	tracked, err := t.git.find(ctx, start+":"+dir)
	if err != nil || tracked != "" {
		return "", err
	}
	wanted, err := t.unignored(ctx, dir)
	if wanted {
		return "", nil
	}
	return why, err
}

// unignored reports a path that a .gitignore names with a !.
func (t *tree) unignored(ctx context.Context, path string) (bool, error) {
	g := t.scratch().withPaths([]string{"./" + path})
	g.env = []string{"GIT_LITERAL_PATHSPECS=0"}                                    // which this command refuses
	match, err := g.list(ctx, "check-ignore", "-z", "-v", "--no-index", "--stdin") // SOURCE LINE PATTERN PATH
	if err != nil || len(match) != 4 || filepath.Base(match[0]) != ".gitignore" {
		return false, err
	}
	// A list of all that is wanted, as in "*" and "!*.*", names no secret in particular.
	pattern, negated := strings.CutPrefix(match[2], "!")
	return negated && strings.Trim(pattern, "*./") != "", nil
}

// ignoredWork returns the ignored paths that may be work: no tool is known to make them.
func (t *tree) ignoredWork(paths []string) map[string]loose {
	found := map[string]loose{}
	for _, path := range paths {
		// Some tools put a .gitignore in their folder, of which git then lists each file.
		dir := filepath.Dir(strings.TrimSuffix(path, "/"))
		if folderReason(t.git.dir, dir) != "" && slices.Contains(paths, dir+"/.gitignore") {
			continue
		}
		if !byATool(t.git.dir, path) && !t.copiedInto(path) {
			found[path] = loose{Reason: ignored, State: stateOf(filepath.Join(t.git.dir, path))}
		}
	}
	return found
}

func (t *tree) copiedInto(dir string) bool {
	for path := range t.Copied {
		if strings.HasSuffix(dir, "/") && strings.HasPrefix(path, dir) {
			return true
		}
	}
	return false
}

// stateOf sums up the names, sizes and times of a file, or of a folder's first files.
// It is "" where there is none.
func stateOf(path string) string {
	const most = 500
	var lines []string
	_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if len(lines) == most {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() {
			return nil
		}
		if info, err := os.Lstat(file); err == nil {
			lines = append(lines, fmt.Sprint(strings.TrimPrefix(file, path), info.Size(), info.ModTime().UnixNano()))
		}
		return nil
	})
	if lines == nil {
		return ""
	}
	return project.Key(strings.Join(lines, "\n"))
}
