package luavm

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	lua "github.com/yuin/gopher-lua"
)

const maxFileSize = 64 << 20

// fileFunctions treat a nil path as one that does not exist, so that scripts can pass them the result of
// env_get.
func (vm *VM) fileFunctions() functions {
	return functions{
		"path_exists": func(l *lua.LState) int { return pushValue(l, stat(asString(l.Get(1))) != nil) },
		"is_dir":      func(l *lua.LState) int { return pushValue(l, isDir(asString(l.Get(1)))) },
		"path_join":   pathJoin,
		"file_info":   fileInfo,
		"read_file":   func(l *lua.LState) int { return pushValue(l, readRegularFile(asString(l.Get(1)), maxFileSize, true)) },
		"read_head": func(l *lua.LState) int {
			return pushValue(l, readRegularFile(asString(l.Get(1)), int64(min(l.CheckNumber(2), maxFileSize)), false))
		},
		"current_dir": func(l *lua.LState) int {
			dir, err := os.Getwd()
			vm.raiseIfFailed(l, err)
			return pushValue(l, dir)
		},
		"list_dir":   vm.listDir,
		"walk_files": vm.walkFiles,
		"glob_files": vm.globFiles,
	}
}

// stat is os.Stat, but returns nil in place of an error.
func stat(path string) os.FileInfo {
	info, _ := os.Stat(path)
	return info
}

func isDir(path string) bool {
	info := stat(path)
	return info != nil && info.IsDir()
}

func isFile(path string) bool {
	info := stat(path)
	return info != nil && info.Mode().IsRegular()
}

// pathJoin takes its parts as arguments or as one list.
func pathJoin(l *lua.LState) int {
	var parts []string
	for i, value := range arguments(l, 1) {
		if list, ok := value.(*lua.LTable); ok {
			parts = append(parts, stringList(l, list, "path_join's list")...)
		} else {
			parts = append(parts, l.CheckString(i+1))
		}
	}
	return pushValue(l, filepath.Join(parts...))
}

func fileInfo(l *lua.LState) int {
	path := asString(l.Get(1))
	info := stat(path)
	absolute, _ := filepath.Abs(path)
	resolved, err := filepath.EvalSymlinks(absolute)
	if info == nil || err != nil {
		return pushValue(l, nil)
	}
	return pushValue(l, fields{"size": info.Size(), "modified": info.ModTime().Unix(), "real_path": resolved})
}

// readRegularFile returns up to limit bytes of a regular file, or nil. If whole is true, it also returns nil
// for a file that is longer than limit.
func readRegularFile(path string, limit int64, whole bool) any {
	info := stat(path)
	if info == nil || !info.Mode().IsRegular() || whole && info.Size() > limit {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may be a FIFO by now
	if err != nil {
		return nil
	}
	defer file.Close()
	var content strings.Builder
	content.Grow(int(max(min(info.Size(), limit), 0)))
	if _, err := io.Copy(&content, io.LimitReader(file, limit)); err != nil {
		return nil
	}
	return content.String()
}
