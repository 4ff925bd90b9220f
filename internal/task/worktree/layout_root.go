package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

// This file chooses and creates the root, the folder that holds the worktrees.

// homeFolder is the folder in the user's home for roots that cannot be beside their checkouts.
const homeFolder = "crux-worktrees"

// layout returns the stored layout, without the areas that no longer belong to this project.
func (r *Repo) layout() project.Layout {
	layout := r.project.Layout()
	if layout.Project != r.project {
		layout.Former = r.inheritedAreas(layout)
		layout.Current = project.Area{}
	} else if project.Owner(layout.Current.Root) != r.project { // the root has been removed
		layout.Current = project.Area{}
	}
	// A missing area is kept, because it may be on a disk that is not mounted now.
	layout.Former = slices.DeleteFunc(layout.Former, func(area project.Area) bool {
		return layout.Project == r.project && fileutil.Exists(area.Root) && project.Owner(area.Root) != r.project
	})
	return layout
}

// inheritedAreas returns the areas of a project that has been moved or copied. They may have moved
// along with it. A copy does not inherit the areas that the original still uses.
func (r *Repo) inheritedAreas(layout project.Layout) []project.Area {
	rebase := func(path string) string {
		relative, _ := filepath.Rel(string(layout.Project), path) // both are absolute
		return filepath.Join(string(r.project), relative)
	}
	var areas []project.Area
	for _, old := range layout.Areas() {
		for _, area := range []project.Area{{Root: rebase(old.Root), Dir: rebase(old.Dir)}, old} {
			owner := project.Owner(area.Root)
			_, isClaimed := owner.AreaIn(area.Root)
			isAbandoned := owner == layout.Project && !isClaimed
			if (owner == r.project || isAbandoned) && !slices.Contains(areas, area) {
				areas = append(areas, area)
			}
		}
	}
	return areas
}

// saveLayout stores a layout, and writes the project's path into the owner file of each root.
func (r *Repo) saveLayout(layout project.Layout) error {
	layout.Project = r.project
	layout.Top = r.checkoutDir()
	layout.Former = slices.DeleteFunc(layout.Former, func(area project.Area) bool { return area == layout.Current })
	for _, area := range layout.Areas() {
		if !fileutil.Exists(area.Root) || project.Owner(area.Root) == r.project {
			continue
		}
		if err := fileutil.Replace(filepath.Join(area.Root, project.OwnerFile), []byte(r.project+"\n"), 0o600); err != nil {
			return err
		}
	}
	if err := r.project.PrepareState(); err != nil {
		return err
	}
	return r.project.SetLayout(layout)
}

// currentArea returns the area for new worktrees. It creates nothing.
func (r *Repo) currentArea(layout project.Layout) project.Area {
	if layout.Current != (project.Area{}) {
		return layout.Current
	}
	if layout.Depth == 0 {
		layout.Depth = r.dependencyDepth(context.Background(), config.Work{})
	}
	root := r.chooseRoot(layout)
	return project.Area{Root: root, Dir: r.dirInRoot(root, layout.Depth)}
}

// chooseRoot returns the first usable root of: worktrees.root itself, PROJECT-crux, PROJECT-crux-2,
// and so on.
func (r *Repo) chooseRoot(layout project.Layout) string {
	name := strings.TrimLeft(filepath.Base(string(r.project)), "./") + "-crux"
	parent := fileutil.Resolve(cmp.Or(layout.Configured, r.defaultParent()))
	var candidates []string
	if layout.Configured != "" {
		candidates = append(candidates, parent)
	}
	candidates = append(candidates, filepath.Join(parent, name))
	for n := 2; ; n++ {
		// A root that is in use is kept, even if a better name has become free.
		for _, area := range layout.Former {
			hasNumberedName := strings.HasPrefix(area.Root, filepath.Join(parent, name)+"-") && isNumbered(area.Root)
			if fileutil.Exists(area.Root) && (slices.Contains(candidates, area.Root) || hasNumberedName) {
				return area.Root
			}
		}
		for _, root := range candidates {
			if r.isRootAvailable(root) {
				return root
			}
		}
		candidates = []string{filepath.Join(parent, name+"-"+strconv.Itoa(n))}
	}
}

func isNumbered(path string) bool {
	return strings.HasSuffix(strings.TrimRight(path, "0123456789"), "-crux-")
}

// defaultParent returns the folder in which the root is created: the one above the checkout, or
// homeFolder if that is not writable or is inside another checkout.
func (r *Repo) defaultParent() string {
	parent := filepath.Dir(r.checkoutDir())
	home, err := os.UserHomeDir()
	if err != nil {
		return parent
	}
	outer := r.enclosingCheckout(parent)
	// If the home is in that same checkout, as with a dotfiles repository, it is no better.
	inAnother := outer != "" && !fileutil.Contains(outer, fileutil.Resolve(home))
	if inAnother || parent == r.checkoutDir() || unix.Access(parent, unix.W_OK) != nil {
		return filepath.Join(home, homeFolder)
	}
	return parent
}

// enclosingCheckout returns the top of the checkout that contains dir, or "". It skips bare
// repositories.
func (r *Repo) enclosingCheckout(dir string) string {
	top := project.FindCheckout(dir)
	if top == "" {
		return ""
	}
	bare, _ := git.Client{Dir: top, Mark: r.git.Mark}.Output(context.Background(), "rev-parse", "--is-bare-repository")
	if bare == "true" {
		return r.enclosingCheckout(filepath.Dir(top))
	}
	return top
}

// isRootAvailable reports whether a root is unused, or was this project's before its state was
// deleted.
func (r *Repo) isRootAvailable(root string) bool {
	missing := !fileutil.Exists(root)
	entries, err := os.ReadDir(root)
	// Another caller may be writing the root's first files right now, so those do not count.
	isForeign := func(entry os.DirEntry) bool {
		return entry.Name() != ".gitignore" && !strings.HasPrefix(entry.Name(), ".saving-")
	}
	if missing || err == nil && !slices.ContainsFunc(entries, isForeign) {
		return true
	}
	if project.Owner(root) != r.project {
		return false
	}
	// The root names this path. But it may belong to an earlier project at this path, which has
	// moved and may still come back for its worktrees.
	for _, dir := range r.allAdminDirs() {
		if fileutil.Contains(root, dir) {
			return true
		}
	}
	_, claimed := r.project.AreaIn(root)
	return claimed || !slices.ContainsFunc(entries, os.DirEntry.IsDir)
}

// prepareRoot creates the root if it is missing, and updates its links. The caller must hold
// listLock.
func (r *Repo) prepareRoot() error {
	layout := r.layout()
	if layout.Current == (project.Area{}) {
		layout.Current = r.currentArea(layout)
		if err := r.makeRoot(layout); err != nil {
			return fmt.Errorf("make a folder for worktrees: %w; name another as worktrees.root", err)
		}
	}
	return r.linkSiblings()
}

func (r *Repo) makeRoot(layout project.Layout) error {
	root := layout.Current.Root
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	if r.enclosingCheckout(root) != "" {
		if err := makeIgnoredFolder(root); err != nil {
			return err
		}
	}
	if err := r.saveLayout(layout); err != nil {
		return err
	}
	return makeAreaDirs(layout.Current)
}
