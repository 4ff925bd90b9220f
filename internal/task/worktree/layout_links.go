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

// A path that leaves a worktree, such as ../lib, must lead to the same place as it does from the
// checkout. So the worktrees' folder has a link to each sibling of the checkout. For a path such as
// ../../lib, the worktrees are one level deeper in their root, and each level has its own links.

// geminiFolder is created beside the worktrees, with a link to the .env that may hold Gemini CLI's
// key. Gemini CLI looks there, but a gate that searches upwards for a .env does not.
const geminiFolder = ".gemini"

// manifests are the files that may refer to dependencies by a relative path.
var manifests = []string{
	"go.mod", "go.work", "package.json", "pnpm-workspace.yaml", "tsconfig*.json", "composer.json",
	"*.toml", "requirements*.txt", "Pipfile", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift",
	"*.gradle", "*.gradle.kts", "pom.xml", "*.*proj", "CMakeLists.txt", "Makefile", "*.mk", "*.bazel",
}

var parentPathPattern = regexp.MustCompile(`(?:\.\./){2,}[\w@][\w@.+-]*`)

// dependencyDepth returns how many levels above the checkout the manifests and commands refer to.
// It is at least 1.
func (r *Repo) dependencyDepth(ctx context.Context, work config.Work) int {
	top := r.checkoutDir()
	depth := 1
	scan := func(dir, text string) {
		for _, path := range parentPathPattern.FindAllString(text, -1) {
			target := filepath.Join(dir, path)
			relative, _ := filepath.Rel(top, filepath.Dir(target)) // both are absolute
			if fileutil.Exists(target) {
				depth = max(depth, strings.Count(relative+"/", "../"))
			}
		}
	}
	scan(string(r.project), work.Setup)
	scan(string(r.project), work.Teardown)
	for _, gate := range work.Gates {
		scan(string(r.project), gate.Run)
	}
	// The error is ignored below, because a node's folder need not be a repository.
	args := []string{"ls-files", "-z", "--cached", "--ignored"} // lists the tracked files that match the patterns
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

// dirInRoot returns the folder for worktrees inside a root, which is depth-1 levels down. The
// levels are named after the folders above the checkout.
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
		if isFolder(dir) && fileutil.Exists(filepath.Join(dir, ".git")) { // a worktree has this name, and has not moved down yet
			dir += "+"
		}
	}
	return dir
}

// makeAreaDirs creates the folders from an area's root down to its Dir, replacing any sibling link
// of the same name.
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

// needsSiblingLink reports whether an entry of a folder above the checkout gets a link. Names that
// tools search for upwards get none. Neither do folders through which a recursive scan would come
// back to the worktrees.
func (r *Repo) needsSiblingLink(dir, name string, area project.Area) bool {
	path := filepath.Join(dir, name)
	if strings.HasPrefix(name, ".") || name == "node_modules" || name == homeFolder || !fileutil.Exists(path) {
		return false
	}
	if slices.Contains([]string{"/dev", "/proc", "/sys"}, path) { // these are the siblings of a container's /app
		return false
	}
	target := fileutil.Resolve(path)
	return project.Owner(target) == "" && !fileutil.Contains(target, area.Root) && !fileutil.Contains(target, r.checkoutDir())
}

// linkSiblings updates the links in the current area.
func (r *Repo) linkSiblings() error {
	area := r.layout().Current
	if area == (project.Area{}) {
		return nil
	}
	if err := makeAreaDirs(area); err != nil {
		return err
	}
	above := r.checkoutDir()
	for level := area.Dir; fileutil.Contains(area.Root, level); level = filepath.Dir(level) {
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

// siblings returns the entries of dir that get a link, as a map from name to path.
func (r *Repo) siblings(dir string, area project.Area) map[string]string {
	paths := map[string]string{}
	entries, _ := os.ReadDir(dir) // it may be unreadable
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, project.ClashSuffix) && r.needsSiblingLink(dir, name, area) {
			paths[name] = filepath.Join(dir, name)
		}
	}
	return paths
}

// findNearest searches for one of the user's agent config files, from the project up to the top of
// the checkout. Agents look for these files in every folder above their own. The result maps the
// file's name to its path.
func (r *Repo) findNearest(paths ...string) map[string]string {
	for dir := string(r.project); fileutil.Contains(r.checkoutDir(), dir); dir = filepath.Dir(dir) {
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

// setLinks creates the wanted links in dir, and removes crux's other links there.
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
		// A worktree may already have the name. It gives the name up when it is next relocated.
		err := os.Symlink(target, filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// linksIn returns crux's links in a folder, as a map from name to target.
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
