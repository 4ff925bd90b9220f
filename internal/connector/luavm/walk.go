package luavm

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/session"
)

// The bounds of one walk, glob or listing.
const (
	maxEntries = 200_000
	maxDepth   = 32
)

// walk reads folders until it has seen maxEntries, or the call is stopped.
type walk struct {
	ctx  context.Context
	seen int
}

func (w *walk) entries(dir string) []fs.DirEntry {
	if w.seen >= maxEntries || w.ctx.Err() != nil {
		return nil
	}
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(maxEntries - w.seen) // what could be read is all there is
	w.seen += len(entries)
	return entries
}

// below lists what is under root, nearest first, so that the bound cuts off the
// deepest. It enters no link, and so no loop.
func (w *walk) below(root string, depth int) (files, dirs []string) {
	for level := []string{root}; len(level) > 0 && depth > 0; depth-- {
		known := len(dirs)
		for _, dir := range level {
			for _, entry := range w.entries(dir) {
				if path := filepath.Join(dir, entry.Name()); entry.IsDir() {
					dirs = append(dirs, path)
				} else if entry.Type().IsRegular() || isFile(path) {
					files = append(files, path)
				}
			}
		}
		level = dirs[known:]
	}
	return files, dirs
}

// matches returns what one part of a pattern names in a folder.
func (w *walk) matches(dir, part string) (paths []string) {
	if part == "**" {
		_, dirs := w.below(dir, maxDepth)
		return append(dirs, dir)
	}
	// A home's own name may hold a bracket.
	if path := filepath.Join(dir, part); stat(path) != nil {
		return []string{path}
	} else if !strings.ContainsAny(part, `*?[\`) {
		return nil
	}
	for _, entry := range w.entries(dir) {
		matched, _ := filepath.Match(strings.ReplaceAll(part, "[!", "[^"), entry.Name()) // a bad pattern matches nothing
		if path := filepath.Join(dir, entry.Name()); matched && stat(path) != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// search gives Lua what find makes of the first argument, as an absolute path.
func (vm *VM) search(l *lua.LState, find func(w *walk, path string) []string) int {
	path, err := filepath.Abs(text(l.Get(1)))
	if err != nil || text(l.Get(1)) == "" {
		return give(l, []string{})
	}
	w := &walk{ctx: vm.ctx}
	found := find(w, path)
	vm.check(l, nil)
	if w.seen >= maxEntries {
		vm.show(session.Warning, fmt.Sprintf("stopped reading %s after %d entries", path, maxEntries))
	}
	slices.Sort(found)
	return give(l, slices.Compact(found))
}

func (vm *VM) listDir(l *lua.LState) int {
	return vm.search(l, func(w *walk, dir string) (names []string) {
		for _, entry := range w.entries(dir) {
			names = append(names, entry.Name())
		}
		return names
	})
}

func (vm *VM) walkFiles(l *lua.LState) int {
	return vm.search(l, func(w *walk, dir string) []string {
		files, _ := w.below(dir, int(min(l.OptNumber(2, maxDepth), maxDepth)))
		return files
	})
}

func (vm *VM) globFiles(l *lua.LState) int {
	return vm.search(l, func(w *walk, pattern string) []string {
		if strings.HasSuffix(pattern, "/**") {
			pattern += "/*"
		}
		paths := []string{"/"}
		for part := range strings.SplitSeq(pattern[1:], "/") {
			var next []string
			for _, dir := range paths {
				next = append(next, w.matches(dir, part)...)
			}
			paths = next
		}
		return paths
	})
}
