package worktree

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/task/worktree/git"
)

// FileStore passes files between a hub and a node.
type FileStore interface {
	Upload(ctx context.Context, file io.ReadSeeker) (name string, err error)
	Download(ctx context.Context, name string, file io.Writer) error
}

// Transfer describes the commits that a hub sends to a node, or a node to its hub.
type Transfer struct {
	// Bundle is the name of a git bundle in the FileStore. It is "" if the receiver already has
	// every commit.
	Bundle string `json:"bundle"`
	// Head is the commit of the task's branch, or "" if there is no such branch.
	Head string `json:"head"`

	// Only the hub sets the remaining fields. Base is the base's name, and Tip its commit.
	Base string `json:"base"`
	Tip  string `json:"tip"`
	// Prefix is the project's folder, relative to the top of the checkout.
	Prefix string `json:"prefix"`
	// Shallow lists the commits at which the history of a shallow clone ends.
	Shallow []string `json:"shallow"`
	// IsThin is true if the bundle leaves out commits that the node said it has.
	IsThin bool `json:"thin"`
}

// existingCommits returns those of the given commits that the repository has.
func (r *Repo) existingCommits(ctx context.Context, commits []string) ([]string, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(id string) bool { return !git.IsID(id) })
	out, err := r.git.WithInput(strings.Join(commits, "\n")).Output(ctx, "cat-file", "--batch-check=%(objectname) %(objecttype)")
	var found []string
	for line := range strings.SplitSeq(out, "\n") {
		if id, ok := strings.CutSuffix(line, " commit"); ok {
			found = append(found, id)
		}
	}
	return found, err
}

// uploadBundle uploads a bundle of the refs in tips, without the history of the commits in have.
// tips maps each ref to its commit, and is updated for a ref that has moved since. It returns "" if
// there is nothing to send.
func (r *Repo) uploadBundle(ctx context.Context, store FileStore, tips map[string]string, have []string) (name string, err error) {
	var refs []string
	var excluded strings.Builder
	for _, id := range have {
		excluded.WriteString("^" + id + "\n")
	}
	for ref, tip := range tips {
		newest, err := r.git.WithInput(excluded.String()).Output(ctx, "rev-list", "-1", tip, "--stdin")
		if err != nil {
			return "", err
		}
		if newest != "" { // git refuses to make an empty bundle
			refs = append(refs, ref)
		}
	}
	if len(refs) == 0 {
		return "", nil
	}
	file, cleanUp, err := r.createBundleFile()
	if err != nil {
		return "", err
	}
	defer cleanUp()
	g := r.git.WithInput(excluded.String())
	g.Stdout = file
	// The same commits should give the same bytes, so that a transfer that broke off can go on.
	slices.Sort(refs)
	g.Options = slices.Concat(g.Options, []string{"-c", "pack.threads=1"})
	if err := g.Run(ctx, slices.Concat([]string{"bundle", "create", "-q", "-"}, refs, []string{"--stdin"})...); err != nil {
		return "", err
	}
	packed, err := r.git.Output(ctx, "bundle", "list-heads", file.Name())
	if err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(packed, "\n") {
		id, ref, _ := strings.Cut(line, " ")
		tips[ref] = id
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	return store.Upload(ctx, file)
}

// downloadBundle stores a bundle's objects, and checks that the given commits are then complete. It
// ignores the bundle's refs.
func (r *Repo) downloadBundle(ctx context.Context, store FileStore, name string, commits ...string) error {
	if slices.ContainsFunc(commits, func(id string) bool { return !git.IsID(id) }) {
		return fmt.Errorf("%q are not all commit ids", commits)
	}
	if name != "" {
		file, cleanUp, err := r.createBundleFile()
		if err != nil {
			return err
		}
		defer cleanUp()
		if err := store.Download(ctx, name, file); err != nil {
			return err
		}
		if err := r.git.Run(ctx, "bundle", "unbundle", file.Name()); err != nil {
			return err
		}
	}
	revisions := strings.Join(commits, "^{commit}\n") + "^{commit}\n"
	return r.git.WithInput(revisions).Run(ctx, "rev-list", "--objects", "--quiet", "--stdin", "--not", "--all")
}

// createBundleFile creates a temporary file for a bundle.
func (r *Repo) createBundleFile() (file *os.File, cleanUp func(), err error) {
	dir, remove, err := r.scratchDir()
	if err != nil {
		return nil, nil, err
	}
	file, err = os.Create(filepath.Join(dir, "bundle"))
	return file, func() {
		_ = file.Close()
		remove()
	}, err
}

// shallowCommits returns the commits at which the history of a shallow clone ends.
func (r *Repo) shallowCommits() []string {
	return strings.Fields(readText(filepath.Join(r.commonDir, "shallow")))
}
