package worktree

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"crux/pkg/types"
)

// maxStatFiles keeps the record of a change small, even if the change vendors a library.
const maxStatFiles = 500

var fileStatuses = map[byte]string{'A': "added", 'D': "deleted", 'R': "renamed"}

// Stat counts the lines that a change adds to each file, and removes from it.
func (r *Repo) Stat(ctx context.Context, change Change) (types.DiffStat, error) {
	fields, err := r.git.List(ctx, "diff-tree", "-r", "-z", "-M", "--raw", "--numstat", change.Start, change.Head)
	if err != nil {
		return types.DiffStat{}, err
	}
	next := func() (field string) {
		if len(fields) > 0 {
			field = fields[0]
			fields = fields[1:]
		}
		return field
	}
	// git lists the files twice in the same order: as ":MODES IDS STATUS", and then with their counts.
	files := []types.ChangedFile{}
	for len(fields) > 0 && strings.HasPrefix(fields[0], ":") {
		raw := next()
		letter := raw[strings.LastIndex(raw, " ")+1]
		file := types.ChangedFile{Path: next(), Status: cmp.Or(fileStatuses[letter], "modified")}
		if letter == 'R' {
			file.OldPath = file.Path
			file.Path = next()
		}
		files = append(files, file)
	}
	stat := types.DiffStat{Files: files[:min(len(files), maxStatFiles)], Count: len(files)}
	for i := range files {
		file := &files[i]
		added, rest, _ := strings.Cut(next(), "\t")
		removed, _, _ := strings.Cut(rest, "\t")
		file.IsBinary = added == "-"
		file.Added, _ = strconv.Atoi(added)
		file.Removed, _ = strconv.Atoi(removed)
		stat.Added += file.Added
		stat.Removed += file.Removed
		if file.OldPath != "" { // its two paths follow
			next()
			next()
		}
	}
	return stat, nil
}
