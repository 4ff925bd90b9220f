package worktree

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crux/internal/task/worktree/git"
)

// filesWithMarkers returns the files to which a change adds conflict markers, whichever command
// wrote them. A file that is meant to contain such lines can say so with the attribute
// conflict-marker-size, as it would for git.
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

// markerCandidates returns the files that need a closer check: those in which the change touches a
// line that looks like a marker, and those that git cannot search because a filter such as
// git-crypt hides their text.
func (r *Repo) markerCandidates(ctx context.Context, change Change) ([]string, error) {
	names := []string{"diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", change.Start, change.Head}
	changed, err := r.git.List(ctx, names...)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	suspects, err := r.git.List(ctx, append(names, "--text", "-G^(<{7,}|>{7,})( |\r?$)")...)
	if err != nil || r.isMirror { // a mirror has no keys for filters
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

// addsMarkers reports whether newBlob has more conflict markers than oldBlob. It reads the file's
// attributes from the index of g.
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

// largePointer matches the Git LFS pointer of a file of 1000 bytes or more. Such a file is too
// large to be two pointers in conflict, so it need not be fetched.
var largePointer = regexp.MustCompile(`\Aversion https://git-lfs\S+\n(?s:.*)\nsize \d{4}`)

// countMarkers counts the lines that open or close a conflict, after the file's filters have run.
// size is the length of a marker.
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
	opening := strings.Repeat("<", size)
	closing := strings.Repeat(">", size)
	for line := range strings.Lines(text) {
		word, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if word == opening || word == closing {
			count++
		}
	}
	return count, nil
}
