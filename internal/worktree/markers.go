package worktree

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// marked returns the files to which a change adds the markers of a merge, whatever
// command wrote them. Where they are a file's proper text, git's attribute
// conflict-marker-size says so, as it does for git itself.
func (r *Repo) marked(ctx context.Context, change Change) (marked []string, err error) {
	fields, err := r.git.list(ctx, "diff-tree", "-r", "-z", "-M", "--text", "--diff-filter=d", "-G^(<{7,}|>{7,})( |\r?$)", change.Start, change.Head)
	if err != nil || len(fields) == 0 {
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
		added, err := g.addsMarkers(ctx, path, f[2], f[3])
		if err != nil {
			return nil, err
		}
		if added {
			marked = append(marked, path)
		}
	}
	return slices.Sorted(slices.Values(marked)), nil
}

func (g git) addsMarkers(ctx context.Context, path, oldBlob, newBlob string) (bool, error) {
	attribute, err := g.list(ctx, "check-attr", "-z", "--cached", "conflict-marker-size", "--", path)
	if err != nil {
		return false, err
	}
	size, err := strconv.Atoi(attribute[len(attribute)-1])
	if err != nil || size < 1 || size > 1000 {
		size = 7
	}
	before, err := g.countMarkers(ctx, oldBlob, size)
	if err != nil {
		return false, err
	}
	after, err := g.countMarkers(ctx, newBlob, size)
	return after > before, err
}

func (g git) countMarkers(ctx context.Context, blob string, size int) (count int, err error) {
	if strings.Trim(blob, "0") == "" {
		return 0, nil
	}
	text, err := g.run(ctx, "cat-file", "blob", blob)
	if err != nil || isBinary([]byte(text[:min(len(text), sniffSize)])) {
		return 0, err
	}
	opening, closing := strings.Repeat("<", size), strings.Repeat(">", size)
	for line := range strings.Lines(text) {
		word, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if word == opening || word == closing {
			count++
		}
	}
	return count, nil
}
