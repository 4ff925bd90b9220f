package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
)

// OwnerFile marks a folder as a root of worktrees. It holds the path of the project that owns them.
const OwnerFile = ".crux-project"

const layoutFile = "worktrees.json"

// Layout says where a project's worktrees are.
type Layout struct {
	// Project and Top are the paths of the project and of its checkout when the layout was stored.
	Project Project `json:"Project"`
	Top     string  `json:"Top"`
	// Configured is worktrees.root, or "" for the default.
	Configured string `json:"Configured"`
	// Depth is how many levels above the checkout the project's dependencies refer to.
	Depth int `json:"Depth"`
	// Current is the area for new worktrees. It is zero until the first one is created.
	Current Area `json:"Current"`
	// Former lists earlier areas, which may hold worktrees that could not be moved yet.
	Former []Area `json:"Former"`
}

// Area is a place that crux has created for worktrees. The worktrees are in Dir, which is Root or a
// folder below it.
type Area struct {
	Root string `json:"Root"`
	Dir  string `json:"Dir"`
}

// Areas lists the current area, if there is one, and the former ones.
func (l Layout) Areas() []Area {
	if l.Current == (Area{}) {
		return l.Former
	}
	return slices.Concat([]Area{l.Current}, l.Former)
}

// Layout returns the stored layout, or the zero value.
func (p Project) Layout() Layout {
	var layout Layout
	if fileutil.ReadJSON(p.State(layoutFile), &layout) != nil {
		return Layout{}
	}
	return layout
}

// SetLayout stores a layout.
func (p Project) SetLayout(layout Layout) error {
	return fileutil.WriteJSON(p.State(layoutFile), layout)
}

// AreaIn returns the project's area with the given root, if it has one.
func (p Project) AreaIn(root string) (Area, bool) {
	layout := p.Layout()
	for _, area := range layout.Areas() {
		if layout.Project == p && area.Root == root {
			return area, true
		}
	}
	return Area{}, false
}

// LegacyWorktreeDir returns the folder in which earlier releases kept the worktrees.
func (p Project) LegacyWorktreeDir() string { return filepath.Join(string(p), ".crux", "worktrees") }

// Owner returns the project that a root's OwnerFile names, or "" if the folder is not a root.
func Owner(root string) Project {
	data, _ := fileutil.ReadSettings(filepath.Join(root, OwnerFile))
	return Project(strings.TrimSuffix(string(data), "\n"))
}

// rootAbove returns the root of worktrees that contains dir, or "".
func rootAbove(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		parent := filepath.Dir(dir)
		if Owner(parent) == "" {
			continue
		}
		info, err := os.Lstat(filepath.Join(dir, ".git"))
		if err == nil && info.IsDir() && !strings.HasPrefix(filepath.Base(dir), "_") { // a clone that the user has put there
			return ""
		}
		return parent
	}
	return ""
}

// OfWorktree returns the project whose worktree contains dir, or "". The symlinks in dir must be
// resolved.
func OfWorktree(dir string) Project {
	if root := rootAbove(dir); root != "" {
		return Owner(root)
	}
	if root, _, inside := strings.Cut(dir, "/.crux/worktrees/"); inside {
		return Project(filepath.Clean(root + "/"))
	}
	return ""
}

// WorktreeParents lists the folders that hold a layout's worktrees, the current one first.
func (p Project) WorktreeParents(layout Layout) (parents []string) {
	for _, area := range layout.Areas() {
		parents = append(parents, area.Dir)
	}
	return append(parents, p.LegacyWorktreeDir())
}

// WorktreeAround returns the top folder of the project's worktree that contains dir, or "".
func (p Project) WorktreeAround(dir string) string {
	parents := p.WorktreeParents(p.Layout())
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if slices.Contains(parents, filepath.Dir(dir)) {
			return dir
		}
	}
	return ""
}

// ClashSuffix is added to a worktree's folder if a sibling link has the same name. No worktree name
// ends with it.
const ClashSuffix = "_"

// WorktreeName returns the name of the worktree in dir.
func WorktreeName(dir string) string { return strings.TrimSuffix(filepath.Base(dir), ClashSuffix) }

// Origin relates a folder in one of crux's worktrees to the same folder in the user's checkout.
type Origin struct {
	Project Project
	// Worktree is the top folder of the worktree, and Top that of the user's checkout.
	Worktree, Top string
	// Inside is the folder's path relative to either of them.
	Inside string
}

// Dir returns the corresponding folder in the checkout.
func (o Origin) Dir() string { return filepath.Join(o.Top, o.Inside) }

// LegacyWorktree returns the path that the worktree had in releases that kept it inside the
// project.
func (o Origin) LegacyWorktree() string {
	return filepath.Join(o.Project.LegacyWorktreeDir(), strings.TrimSuffix(filepath.Base(o.Worktree), "_"))
}

// OriginOf returns the Origin of a folder, or false if it is not in a worktree under a root.
// Agents' trust depends on the answer, and any download may contain an OwnerFile, so the project's
// own layout must confirm the root.
func OriginOf(dir string) (Origin, bool) {
	root := rootAbove(dir)
	if root == "" {
		return Origin{}, false
	}
	p := Owner(root)
	area, claimed := p.AreaIn(root)
	below, found := strings.CutPrefix(dir, area.Dir+"/")
	if !claimed || !found {
		return Origin{}, false
	}
	name, inside, _ := strings.Cut(below, "/")
	return Origin{Project: p, Worktree: filepath.Join(area.Dir, name), Top: p.Layout().Top, Inside: inside}, true
}
