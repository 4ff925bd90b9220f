package initialize

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// folder is an absolute path. Its methods treat a file that cannot be read as absent.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) sub(name string) folder { return folder(f.path(name)) }

// hasFile counts only regular files, since reading a link to a device might never end.
func (f folder) hasFile(name string) bool {
	info, err := os.Stat(f.path(name))
	return err == nil && info.Mode().IsRegular()
}

// firstFile returns the first of the names that exists as a file, or "".
func (f folder) firstFile(names ...string) string {
	i := slices.IndexFunc(names, f.hasFile)
	if i < 0 {
		return ""
	}
	return names[i]
}

// makefile returns the name of the file that make would read, or "".
func (f folder) makefile() string { return f.firstFile("GNUmakefile", "makefile", "Makefile") }

func (f folder) readFile(name string) string {
	data, _ := fileutil.ReadSettings(f.path(name))
	return strings.TrimPrefix(string(data), "\ufeff")
}

// children returns the folders in f that may hold the project's own code.
func (f folder) children() (children []folder) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		child := f.sub(entry.Name())
		isSkipped := entry.Name()[0] == '.' ||
			slices.Contains([]string{"node_modules", "vendor", "third_party", "examples", "testdata"}, entry.Name())
		if entry.IsDir() && !isSkipped && !child.hasFile("pyvenv.cfg") && !child.isRepoRoot() {
			children = append(children, child)
		}
	}
	return children
}

func (f folder) isRepoRoot() bool {
	_, err := os.Lstat(f.path(".git"))
	return err == nil
}

// repoRoot returns the top folder of the repository around f, or f if there is none.
func (f folder) repoRoot() folder { return cmp.Or(folder(project.FindCheckout(string(f))), f) }

// selfAndParents yields f and the folders above it, up to the top of the repository.
func (f folder) selfAndParents() iter.Seq[folder] {
	return func(yield func(folder) bool) {
		root := f.repoRoot()
		for dir := f; yield(dir) && dir != root; {
			dir = dir.sub("..")
		}
	}
}

// relative returns path relative to f.
func (f folder) relative(path string) string {
	relative, _ := filepath.Rel(string(f), path) // both are absolute
	return relative
}
