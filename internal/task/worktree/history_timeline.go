package worktree

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"crux/internal/task/worktree/git"
)

// timeline is a range of the base's history, together with commits that have left the base. A fixed
// number of git commands reads it, however many tasks are looked up in it.
type timeline struct {
	byID map[string]*commitInfo
	// byPath holds the commits that change each file, parents first.
	byPath map[string][]*commitInfo
	// patches holds the changed lines of the commits that were passed to readPatches.
	patches map[blobPair]*filePatch
}

// commitInfo is one commit of a timeline. A merge commit has no files.
type commitInfo struct {
	id, message string
	parents     []string
	authorTime  int64
	files       map[string]git.FileChange
	isOnBase    bool
	// position is the commit's place in the base's history. A commit that is not on the base has
	// the position of the commit from which it forked.
	position int
}

// blobPair is the ids of a file's content before and after a change.
type blobPair struct{ old, new string }

// filePatch is the changed lines of one file: all of them together, and hunk by hunk.
type filePatch struct {
	all   hunk
	hunks []hunk
}

type hunk struct{ removed, added lineCounts }

// lineCounts counts how often each line occurs.
type lineCounts map[string]int

// countShared counts the lines that are in both l and other.
func (l lineCounts) countShared(other lineCounts) (n int) {
	for line, count := range l {
		n += min(count, other[line])
	}
	return n
}

func (l lineCounts) count() int { return l.countShared(l) }

func (l lineCounts) isSubsetOf(other lineCounts) bool { return l.countShared(other) == l.count() }

// readCommits reads the commits with the given ids, in that order.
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

// readTimeline reads the history since the common ancestor of the given commits and the base's tip.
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

// readPatches reads the lines that the given commits change.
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

// patch returns the lines that c changes in a file. There are none for a binary file.
func (t *timeline) patch(c *commitInfo, path string) *filePatch {
	_, before, _ := strings.Cut(c.files[path].Old, " ")
	_, after, _ := strings.Cut(c.files[path].New, " ")
	if found := t.patches[blobPair{before, after}]; found != nil {
		return found
	}
	return &filePatch{}
}

// allLines returns the lines that a commit removes and adds, in all of its files.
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
