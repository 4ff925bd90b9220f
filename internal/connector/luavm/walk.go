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

// The limits of one walk, glob or listing.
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
	entries, _ := file.ReadDir(maxEntries - w.seen) // on an error, use the entries read so far
	w.seen += len(entries)
	return entries
}

// listTree lists the files and folders under root breadth first, so that maxEntries cuts off the deepest. It
// follows no link to a folder, so it cannot loop.
func (w *walker) listTree(root string, depth int) (files, dirs []string) {
	for level := []string{root}; len(level) > 0 && depth > 0; depth-- {
		known := len(dirs)
		for _, dir := range level {
			for _, entry := range w.readDir(dir) {
				path := filepath.Join(dir, entry.Name())
				if entry.IsDir() {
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

// matchPart returns the paths in dir that match one component of a glob pattern.
func (w *walker) matchPart(dir, part string) (paths []string) {
	if part == "**" {
		_, dirs := w.listTree(dir, maxWalkDepth)
		return append(dirs, dir)
	}
	// Try the literal name first, since the name of a home folder may contain a bracket.
	literal := filepath.Join(dir, part)
	if stat(literal) != nil {
		return []string{literal}
	}
	if !strings.ContainsAny(part, `*?[\`) {
		return nil
	}
	for _, entry := range w.readDir(dir) {
		matched, _ := filepath.Match(strings.ReplaceAll(part, "[!", "[^"), entry.Name()) // a bad pattern matches nothing
		path := filepath.Join(dir, entry.Name())
		if matched && stat(path) != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// runWalk calls find with the first Lua argument as an absolute path, and pushes the sorted results.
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
