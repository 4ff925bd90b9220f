package worktree

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"crux/internal/task/worktree/git"
)

// timeline is a stretch of the base's history, with commits that have left it. A few git
// commands read all of it, however many tasks are then looked for in it.
type timeline struct {
	byID map[string]*commitInfo
	// byPath holds the commits that change each file, parents first.
	byPath map[string][]*commitInfo
	// patches holds the lines of the changes that readPatches was asked for.
	patches map[blobPair]*filePatch
}

// commitInfo is one commit of a timeline. A merge has no files.
type commitInfo struct {
	id, message string
	parents     []string
	authorTime  int64
	files       map[string]git.FileChange
	isOnBase    bool
	// position is its own in the order or, if it is not on the base, that of the commit where it left.
	position int
}

// blobPair is a file's content before and after a change.
type blobPair struct{ old, new string }

// filePatch is a file's change as runs of lines, and as a whole.
type filePatch struct {
	all   hunk
	hunks []hunk
}

type hunk struct{ removed, added lineCounts }

// lineCounts counts how often each line occurs.
type lineCounts map[string]int

// countShared counts the lines of l that other has too.
func (l lineCounts) countShared(other lineCounts) (n int) {
	for line, count := range l {
		n += min(count, other[line])
	}
	return n
}

func (l lineCounts) count() int { return l.countShared(l) }

func (l lineCounts) isSubsetOf(other lineCounts) bool { return l.countShared(other) == l.count() }

// readCommits returns commits in the given order.
func readCommits(ctx context.Context, g git.Client, ids []string) (commits []*commitInfo, err error) {
	fields, err := g.WithLines(ids).List(ctx, "diff-tree", "--stdin", "--always", "--root", "-r", "-z",
		"--ignore-submodules=none", "--format=%at %H %P%n%B")
	for i := 0; i < len(fields); i++ {
		field := strings.TrimLeft(fields[i], "\n")
		if strings.HasPrefix(field, ":") {
			i++ // the path comes next
			commits[len(commits)-1].files[fields[i]] = git.ParseFileChange(field)
		} else if field != "" {
			header, message, _ := strings.Cut(field, "\n")
			f := strings.Fields(header)
			authored, _ := strconv.ParseInt(f[0], 10, 64)
			commits = append(commits, &commitInfo{
				id: f[1], parents: f[2:], authorTime: authored, message: message, files: map[string]git.FileChange{},
			})
		}
	}
	return commits, err
}

// readTimeline reads from where some commits and the base's tip part.
func readTimeline(ctx context.Context, g git.Client, tip string, commits []string) (*timeline, error) {
	revisions := append(slices.Clone(commits), tip)
	fork, err := g.Query(ctx, append([]string{"merge-base", "--octopus"}, revisions...)...)
	if err != nil {
		return nil, err
	}
	if fork != "" {
		revisions = append(revisions, "^"+fork+"^@")
	}
	ids, err := g.WithLines(revisions).Output(ctx, "rev-list", "--stdin", "--topo-order", "--reverse")
	if err != nil {
		return nil, err
	}
	all, err := readCommits(ctx, g, strings.Fields(ids))
	if err != nil {
		return nil, err
	}
	t := &timeline{byID: map[string]*commitInfo{}, byPath: map[string][]*commitInfo{}, patches: map[blobPair]*filePatch{}}
	onBase := map[string]bool{tip: true}
	for _, c := range slices.Backward(all) {
		c.isOnBase = onBase[c.id]
		for _, parent := range c.parents {
			onBase[parent] = onBase[parent] || c.isOnBase
		}
	}
	for i, c := range all {
		t.byID[c.id] = c
		if c.isOnBase {
			c.position = i + 1
		} else if len(c.parents) > 0 && t.byID[c.parents[0]] != nil {
			c.position = t.byID[c.parents[0]].position
		}
		for path := range c.files {
			t.byPath[path] = append(t.byPath[path], c)
		}
	}
	return t, nil
}

// readPatches reads the lines that some commits change.
func (t *timeline) readPatches(ctx context.Context, g git.Client, ids []string) error {
	out, err := g.WithLines(ids).Output(ctx, "diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-p", "-U0", "--full-index")
	file := &filePatch{}
	for line := range strings.SplitSeq(out, "\n") {
		last := len(file.hunks) - 1
		switch {
		case strings.HasPrefix(line, "diff "):
			file = &filePatch{all: hunk{lineCounts{}, lineCounts{}}}
		case strings.HasPrefix(line, "index "): // index OLD..NEW MODE
			before, after, _ := strings.Cut(strings.Fields(line)[1], "..")
			t.patches[blobPair{before, after}] = file
		case strings.HasPrefix(line, "@@"):
			file.hunks = append(file.hunks, hunk{lineCounts{}, lineCounts{}})
		case last < 0 || strings.TrimSpace(line[min(len(line), 1):]) == "": // a header, or a blank line
		case line[0] == '-':
			file.hunks[last].removed[line[1:]]++
			file.all.removed[line[1:]]++
		case line[0] == '+':
			file.hunks[last].added[line[1:]]++
			file.all.added[line[1:]]++
		}
	}
	return err
}

// patch has no lines for a binary file, or one that the commit leaves alone.
func (t *timeline) patch(c *commitInfo, path string) *filePatch {
	_, before, _ := strings.Cut(c.files[path].Old, " ")
	_, after, _ := strings.Cut(c.files[path].New, " ")
	if found := t.patches[blobPair{before, after}]; found != nil {
		return found
	}
	return &filePatch{}
}

// allLines returns all that a commit removes and adds, in whichever file.
func (t *timeline) allLines(c *commitInfo) hunk {
	all := hunk{lineCounts{}, lineCounts{}}
	for path := range c.files {
		file := t.patch(c, path).all
		for line, count := range file.removed {
			all.removed[line] += count
		}
		for line, count := range file.added {
			all.added[line] += count
		}
	}
	return all
}
