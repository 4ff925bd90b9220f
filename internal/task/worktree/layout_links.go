package worktree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

// A path that leaves a worktree, such as ../lib, has to lead where it does from the
// checkout. So the worktrees' folder has a link to each of the checkout's neighbours.
// For ../../lib, they lie a level deeper in their root, and each level has its links.

// geminiFolder, beside the worktrees, leads Gemini CLI to the .env that may hold its key.
// A gate that searches upwards for one does not look in there.
const geminiFolder = ".gemini"

// manifests are the files that name dependencies by their paths.
var manifests = []string{
	"go.mod", "go.work", "package.json", "pnpm-workspace.yaml", "tsconfig*.json", "composer.json",
	"*.toml", "requirements*.txt", "Pipfile", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift",
	"*.gradle", "*.gradle.kts", "pom.xml", "*.*proj", "CMakeLists.txt", "Makefile", "*.mk", "*.bazel",
}

var parentPathPattern = regexp.MustCompile(`(?:\.\./){2,}[\w@][\w@.+-]*`)

// dependencyDepth returns how many folders the manifests and commands climb out of the checkout, at least 1.
func (r *Repo) dependencyDepth(ctx context.Context, work config.Work) int {
	top := r.checkoutDir()
	depth := 1
	scan := func(dir, text string) {
		for _, path := range parentPathPattern.FindAllString(text, -1) {
			target := filepath.Join(dir, path)
			climb, _ := filepath.Rel(top, filepath.Dir(target)) // both are absolute
			if fileutil.Exists(target) {
				depth = max(depth, strings.Count(climb+"/", "../"))
			}
		}
	}
	scan(string(r.project), work.Setup)
	for _, gate := range work.Gates {
		scan(string(r.project), gate.Run)
	}
	// A node's folder may be no repository.
	args := []string{"ls-files", "-z", "--cached", "--ignored"} // lists those that the patterns match
	for _, pattern := range manifests {
		args = append(args, "--exclude="+pattern)
	}
	listed, _ := git.Client{Dir: top, Mark: r.git.Mark}.List(ctx, args...)
	for _, name := range listed {
		text, _ := fileutil.ReadSettings(filepath.Join(top, name))
		scan(filepath.Dir(filepath.Join(top, name)), string(text))
	}
	return depth
}

// dirInRoot returns the folder for worktrees in a root. The levels are named like the
// folders above the checkout.
func (r *Repo) dirInRoot(root string, depth int) string {
	var names []string
	for dir := filepath.Dir(r.checkoutDir()); len(names) < depth-1; dir = filepath.Dir(dir) {
		name := strings.TrimLeft(filepath.Base(dir), "./")
		if name == "" {
			name = "level"
		}
		names = slices.Insert(names, 0, name)
	}
	dir := root
	for _, name := range names {
		dir = filepath.Join(dir, name)
		if isFolder(dir) && fileutil.Exists(filepath.Join(dir, ".git")) { // a worktree that has yet to move down
			dir += "+"
		}
	}
	return dir
}

func makeAreaDirs(area project.Area) error {
	dir := area.Root
	for name := range strings.SplitSeq(strings.TrimPrefix(area.Dir, area.Root), "/") {
		if linksIn(dir)[name] != "" {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		dir = filepath.Join(dir, name)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// needsSiblingLink reports whether an entry of a folder above the checkout gets a link. Those
// that tools look for upwards do not, nor those through which a scan would come back.
func (r *Repo) needsSiblingLink(dir, name string, area project.Area) bool {
	path := filepath.Join(dir, name)
	if strings.HasPrefix(name, ".") || name == "node_modules" || name == homeFolder || !fileutil.Exists(path) {
		return false
	}
	if slices.Contains([]string{"/dev", "/proc", "/sys"}, path) { // beside a container's /app
		return false
	}
	target := fileutil.Resolve(path)
	return project.Owner(target) == "" && !fileutil.Holds(target, area.Root) && !fileutil.Holds(target, r.checkoutDir())
}

// linkSiblings brings the links of the current area up to date.
func (r *Repo) linkSiblings() error {
	area := r.layout().Current
	if area == (project.Area{}) {
		return nil
	}
	if err := makeAreaDirs(area); err != nil {
		return err
	}
	above := r.checkoutDir()
	for level := area.Dir; fileutil.Holds(area.Root, level); level = filepath.Dir(level) {
		above = filepath.Dir(above)
		wanted := r.siblings(above, area)
		if level == area.Dir {
			maps.Copy(wanted, r.findNearest("CLAUDE.local.md"))
			maps.Copy(wanted, r.findNearest(".mcp.json"))
		}
		if err := setLinks(level, wanted); err != nil {
			return err
		}
	}
	return setLinks(filepath.Join(area.Dir, geminiFolder), r.findNearest(".gemini/.env", ".env"))
}

// siblings returns the paths of those in a folder, by their names.
func (r *Repo) siblings(dir string, area project.Area) map[string]string {
	paths := map[string]string{}
	entries, _ := os.ReadDir(dir) // it may be closed to us
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, clashSuffix) && r.needsSiblingLink(dir, name, area) {
			paths[name] = filepath.Join(dir, name)
		}
	}
	return paths
}

// findNearest finds one of the user's own files for an agent, from the project up to the top
// of the checkout. Agents look for these in each folder above their own.
func (r *Repo) findNearest(paths ...string) map[string]string {
	for dir := string(r.project); fileutil.Holds(r.checkoutDir(), dir); dir = filepath.Dir(dir) {
		for _, path := range paths {
			info, err := os.Stat(filepath.Join(dir, path))
			if err == nil && !info.IsDir() {
				return map[string]string{filepath.Base(path): filepath.Join(dir, path)}
			}
		}
		if dir == r.checkoutDir() {
			break
		}
	}
	return nil
}

// setLinks leaves a folder with the wanted links, and no others of crux's.
func setLinks(dir string, wanted map[string]string) error {
	links := linksIn(dir)
	for name, target := range links {
		if wanted[name] == target {
			continue
		}
		err := os.Remove(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for name, target := range wanted {
		if links[name] == target {
			continue
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		// A worktree that had the name first gives it up when it can move.
		err := os.Symlink(target, filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// linksIn returns the targets of crux's links in a level, by their names.
func linksIn(level string) map[string]string {
	links := map[string]string{}
	entries, _ := os.ReadDir(level)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		target, _ := os.Readlink(filepath.Join(level, entry.Name()))
		if filepath.IsAbs(target) && filepath.Base(target) == entry.Name() {
			links[entry.Name()] = target
		}
	}
	return links
}
