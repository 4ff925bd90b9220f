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

// This file chooses, makes and removes the root: the folder that holds the worktrees.

// homeFolder has, in the user's home, the roots that cannot be beside their checkouts.
const homeFolder = "crux-worktrees"

// layout returns the stored layout, with only the areas that are this project's.
func (r *Repo) layout() project.Layout {
	layout := r.project.Layout()
	if layout.Project != r.project {
		layout.Former = r.inheritedAreas(layout)
		layout.Current = project.Area{}
	} else if project.Owner(layout.Current.Root) != r.project { // removed since
		layout.Current = project.Area{}
	}
	// One that is missing may be on a disk that will be back.
	layout.Former = slices.DeleteFunc(layout.Former, func(area project.Area) bool {
		return layout.Project == r.project && fileutil.Exists(area.Root) && project.Owner(area.Root) != r.project
	})
	return layout
}

// inheritedAreas returns the areas of a project that has been moved or copied, which may have
// come along with it. Those that the original still has are not the copy's.
func (r *Repo) inheritedAreas(layout project.Layout) []project.Area {
	follow := func(path string) string {
		relative, _ := filepath.Rel(string(layout.Project), path) // both are absolute
		return filepath.Join(string(r.project), relative)
	}
	var areas []project.Area
	for _, old := range layout.Areas() {
		for _, area := range []project.Area{{Root: follow(old.Root), Dir: follow(old.Dir)}, old} {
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

// saveLayout keeps a layout, and names the project in each of its roots.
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

// currentArea returns where new worktrees go. It makes nothing.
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

func (r *Repo) chooseRoot(layout project.Layout) string {
	name := strings.TrimLeft(filepath.Base(string(r.project)), "./") + "-crux"
	parent := fileutil.Resolve(cmp.Or(layout.Configured, r.defaultParent()))
	var candidates []string
	if layout.Configured != "" {
		candidates = append(candidates, parent)
	}
	candidates = append(candidates, filepath.Join(parent, name))
	for n := 2; ; n++ {
		// A root that is in use stays, also when a better name has come free.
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

// defaultParent is the folder above the checkout, unless worktrees cannot be there.
func (r *Repo) defaultParent() string {
	parent := filepath.Dir(r.checkoutDir())
	home, err := os.UserHomeDir()
	if err != nil {
		return parent
	}
	outer := r.enclosingCheckout(parent)
	// Where the home is a checkout too, as of dotfiles, it is no better.
	inAnother := outer != "" && !fileutil.Holds(outer, fileutil.Resolve(home))
	if inAnother || parent == r.checkoutDir() || unix.Access(parent, unix.W_OK) != nil {
		return filepath.Join(home, homeFolder)
	}
	return parent
}

// enclosingCheckout returns the top of the checkout that holds dir, or "".
func (r *Repo) enclosingCheckout(dir string) string {
	top := project.Checkout(dir)
	if top == "" {
		return ""
	}
	bare, _ := git.Client{Dir: top, Mark: r.git.Mark}.Output(context.Background(), "rev-parse", "--is-bare-repository")
	if bare == "true" {
		return r.enclosingCheckout(filepath.Dir(top))
	}
	return top
}

// isRootAvailable reports a root that is free, or that this project had before its state was deleted.
func (r *Repo) isRootAvailable(root string) bool {
	missing := !fileutil.Exists(root)
	entries, err := os.ReadDir(root)
	// Another caller may be writing its first files just now.
	foreign := func(entry os.DirEntry) bool {
		return entry.Name() != ".gitignore" && !strings.HasPrefix(entry.Name(), ".saving-")
	}
	if missing || err == nil && !slices.ContainsFunc(entries, foreign) {
		return true
	}
	if project.Owner(root) != r.project {
		return false
	}
	// An earlier project at this path may have left its worktrees, and come for them.
	for _, dir := range r.allAdminDirs() {
		if fileutil.Holds(root, dir) {
			return true
		}
	}
	_, claimed := r.project.AreaIn(root)
	return claimed || !slices.ContainsFunc(entries, os.DirEntry.IsDir)
}

// prepareRoot readies the folder that holds the worktrees. The caller has listLock.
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
