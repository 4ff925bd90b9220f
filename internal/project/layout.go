package project

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
)

// OwnerFile marks a root of worktrees, and holds the path of their project.
const OwnerFile = ".crux-project"

const layoutFile = "worktrees.json"

// Layout says where a project's worktrees are.
type Layout struct {
	// Project and Top are where the project and its checkout were when this was stored.
	Project Project `json:"Project"`
	Top     string  `json:"Top"`
	// Configured is worktrees.root, or "" for the default.
	Configured string `json:"Configured"`
	// Depth is how many folders the project's dependencies climb out of the checkout.
	Depth int `json:"Depth"`
	// Current takes new worktrees. It is zero until the first is made.
	Current Area `json:"Current"`
	// Former may have worktrees that could not move yet.
	Former []Area `json:"Former"`
}

// Area is a folder that crux has made for worktrees. They are in Dir, which is Root
// or a folder below it.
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

// Layout returns what is stored, or nothing.
func (p Project) Layout() Layout {
	var layout Layout
	data, _ := os.ReadFile(p.State(layoutFile))
	if json.Unmarshal(data, &layout) != nil {
		return Layout{}
	}
	return layout
}

// SetLayout stores a layout.
func (p Project) SetLayout(layout Layout) error {
	data, err := json.Marshal(layout)
	if err != nil {
		return err
	}
	return fileutil.Replace(p.State(layoutFile), data, 0o600)
}

// AreaIn returns the project's area in root, if it has one there.
func (p Project) AreaIn(root string) (Area, bool) {
	layout := p.Layout()
	for _, area := range layout.Areas() {
		if layout.Project == p && area.Root == root {
			return area, true
		}
	}
	return Area{}, false
}

// InnerWorktrees is the folder in which earlier releases kept the worktrees.
func (p Project) InnerWorktrees() string { return filepath.Join(string(p), ".crux", "worktrees") }

// Owner returns the project that a root of worktrees names, or "" for any other folder.
func Owner(root string) Project {
	data, _ := fileutil.ReadSettings(filepath.Join(root, OwnerFile))
	return Project(strings.TrimSuffix(string(data), "\n"))
}

// rootAbove returns the root of worktrees that holds dir, or "".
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

// OfWorktree returns the project that has dir in one of its worktrees, or "".
// dir has its links resolved.
func OfWorktree(dir string) Project {
	if root := rootAbove(dir); root != "" {
		return Owner(root)
	}
	if root, _, inside := strings.Cut(dir, "/.crux/worktrees/"); inside {
		return Project(filepath.Clean(root + "/"))
	}
	return ""
}

// Origin is what a folder in a worktree outside the checkout stands for.
type Origin struct {
	Project Project
	// Worktree is the top of the worktree, and Top that of the user's checkout.
	Worktree, Top string
	// Inside is the folder's path from either.
	Inside string
}

// Dir is the folder's counterpart in the checkout.
func (o Origin) Dir() string { return filepath.Join(o.Top, o.Inside) }

// Earlier is where the worktree was under the releases that kept it in the project.
func (o Origin) Earlier() string {
	return filepath.Join(o.Project.InnerWorktrees(), strings.TrimSuffix(filepath.Base(o.Worktree), "_"))
}

// OriginOf reports false for a folder in no such worktree. Trust follows its answer, so
// the project has to confirm it: any download may have an OwnerFile.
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
