package worktree

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crux/internal/task/worktree/git"
)

// filesWithMarkers returns the files to which a change adds the markers of a merge, whatever
// command wrote them. Where they are a file's proper text, git's attribute
// conflict-marker-size says so, as it does for git itself.
func (r *Repo) filesWithMarkers(ctx context.Context, change Change) (marked []string, err error) {
	suspects, err := r.markerCandidates(ctx, change)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	fields, err := r.git.List(ctx, "diff-tree", "-r", "-z", "-M", "--diff-filter=d", change.Start, change.Head)
	if err != nil {
		return nil, err
	}
	g, remove, err := r.scratchIndex(ctx, change.Head)
	if err != nil {
		return nil, err
	}
	defer remove()
	for len(fields) > 1 {
		f := strings.Fields(fields[0]) // :MODE MODE ID ID STATUS
		if strings.HasPrefix(f[4], "R") {
			fields = fields[1:] // the old path comes first
		}
		path := fields[1]
		fields = fields[2:]
		if !slices.Contains(suspects, path) {
			continue
		}
		added, err := r.addsMarkers(ctx, g, path, f[2], f[3])
		if err != nil {
			return nil, err
		}
		if added {
			marked = append(marked, path)
		}
	}
	return slices.Sorted(slices.Values(marked)), nil
}

// markerCandidates returns the files in which a change touches a line like a marker, and those
// whose text git cannot search, as a filter such as git-crypt's hides it.
func (r *Repo) markerCandidates(ctx context.Context, change Change) ([]string, error) {
	names := []string{"diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", change.Start, change.Head}
	changed, err := r.git.List(ctx, names...)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	suspects, err := r.git.List(ctx, append(names, "--text", "-G^(<{7,}|>{7,})( |\r?$)")...)
	if err != nil || r.isMirror { // which has no keys
		return suspects, err
	}
	filters, err := r.git.WithPaths(changed).List(ctx, "check-attr", "-z", "--stdin", "filter")
	for answer := range slices.Chunk(filters, 3) { // PATH filter VALUE
		if !slices.Contains([]string{"unspecified", "unset", "filter"}, answer[len(answer)-1]) {
			suspects = append(suspects, answer[0])
		}
	}
	return suspects, err
}

// addsMarkers takes the attributes from the index of g.
func (r *Repo) addsMarkers(ctx context.Context, g git.Client, path, oldBlob, newBlob string) (bool, error) {
	attribute, err := g.List(ctx, "check-attr", "-z", "--cached", "conflict-marker-size", "--", path)
	if err != nil {
		return false, err
	}
	size, err := strconv.Atoi(attribute[len(attribute)-1])
	if err != nil || size < 1 || size > 1000 {
		size = 7
	}
	after, err := countMarkers(ctx, r.git, path, newBlob, size)
	if err != nil || after == 0 {
		return false, err
	}
	before, err := countMarkers(ctx, r.git, path, oldBlob, size)
	return after > before, err
}

// largePointer matches what Git LFS commits for a file that is too large to be two pointers in conflict.
var largePointer = regexp.MustCompile(`\Aversion https://git-lfs\S+\n(?s:.*)\nsize \d{4}`)

func countMarkers(ctx context.Context, g git.Client, path, blob string, size int) (count int, err error) {
	if strings.Trim(blob, "0") == "" {
		return 0, nil
	}
	text, err := g.Output(ctx, "cat-file", "blob", blob)
	if err != nil || largePointer.MatchString(text) {
		return 0, err
	}
	text, err = g.Output(ctx, "cat-file", "--filters", "--path="+path, blob)
	if err != nil || isBinary([]byte(text[:min(len(text), readStartSize)])) {
		return 0, err
	}
	mode := strings.Repeat("<", size)
	closing := strings.Repeat(">", size)
	for line := range strings.Lines(text) {
		word, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if word == mode || word == closing {
			count++
		}
	}
	return count, nil
}
