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
	maxEntries   = 200_000
	maxWalkDepth = 32
)

// walker reads folders until it has seen maxEntries, or the call is stopped.
type walker struct {
	ctx  context.Context
	seen int
}

func (w *walker) readDir(dir string) []fs.DirEntry {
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

// listTree lists what is under root, nearest first, so that the bound cuts off the
// deepest. It enters no link, and so no loop.
func (w *walker) listTree(root string, depth int) (files, dirs []string) {
	for level := []string{root}; len(level) > 0 && depth > 0; depth-- {
		known := len(dirs)
		for _, dir := range level {
			for _, entry := range w.readDir(dir) {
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

// matchPart returns what one part of a pattern names in a folder.
func (w *walker) matchPart(dir, part string) (paths []string) {
	if part == "**" {
		_, dirs := w.listTree(dir, maxWalkDepth)
		return append(dirs, dir)
	}
	// A home's own name may hold a bracket.
	if path := filepath.Join(dir, part); stat(path) != nil {
		return []string{path}
	} else if !strings.ContainsAny(part, `*?[\`) {
		return nil
	}
	for _, entry := range w.readDir(dir) {
		matched, _ := filepath.Match(strings.ReplaceAll(part, "[!", "[^"), entry.Name()) // a bad pattern matches nothing
		if path := filepath.Join(dir, entry.Name()); matched && stat(path) != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// runWalk gives Lua what find makes of the first argument, as an absolute path.
func (vm *VM) runWalk(l *lua.LState, find func(w *walker, path string) []string) int {
	path, err := filepath.Abs(asString(l.Get(1)))
	if err != nil || asString(l.Get(1)) == "" {
		return pushValue(l, []string{})
	}
	w := &walker{ctx: vm.ctx}
	found := find(w, path)
	vm.raiseIfFailed(l, nil)
	if w.seen >= maxEntries {
		vm.show(session.Warning, fmt.Sprintf("stopped reading %s after %d entries", path, maxEntries))
	}
	slices.Sort(found)
	return pushValue(l, slices.Compact(found))
}

func (vm *VM) listDir(l *lua.LState) int {
	return vm.runWalk(l, func(w *walker, dir string) (names []string) {
		for _, entry := range w.readDir(dir) {
			names = append(names, entry.Name())
		}
		return names
	})
}

func (vm *VM) walkFiles(l *lua.LState) int {
	return vm.runWalk(l, func(w *walker, dir string) []string {
		files, _ := w.listTree(dir, int(min(l.OptNumber(2, maxWalkDepth), maxWalkDepth)))
		return files
	})
}

func (vm *VM) globFiles(l *lua.LState) int {
	return vm.runWalk(l, func(w *walker, pattern string) []string {
		if strings.HasSuffix(pattern, "/**") {
			pattern += "/*"
		}
		paths := []string{"/"}
		for part := range strings.SplitSeq(pattern[1:], "/") {
			var next []string
			for _, dir := range paths {
				next = append(next, w.matchPart(dir, part)...)
			}
			paths = next
		}
		return paths
	})
}
