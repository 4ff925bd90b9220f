package luavm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/proc"
)

// program describes how to start a command or an ACP agent.
type program struct {
	path, dir string
	args, env []string
}

// readProgram reads a spec's program, args, cwd and env. It raises a Lua error for a field of the wrong type,
// and returns an error for a program that cannot be started.
func readProgram(l *lua.LState, spec *lua.LTable, mark string) (p program, err error) {
	p = program{path: asString(field(spec, "program")), args: stringList(l, optionalTable(l, spec, "args"), "args")}
	env := map[string]string{}
	optionalTable(l, spec, "env").ForEach(func(name, value lua.LValue) { env[name.String()] = value.String() })
	p.dir, err = filepath.Abs(asString(field(spec, "cwd")))
	if err != nil || !isDir(p.dir) {
		return p, fmt.Errorf("cwd %q is not a folder", p.dir)
	}
	search := cmp.Or(env["PATH"], os.Getenv("PATH"))
	if p.path == "" {
		return p, errors.New("no program is named")
	}
	if !strings.Contains(p.path, "/") {
		found := findExecutables(p.path, search)
		if len(found) == 0 {
			return p, fmt.Errorf("%s is not on PATH", p.path)
		}
		p.path = found[0]
	}
	if extended := proc.SearchPath(p.path, search); extended != search {
		env["PATH"] = extended
	}
	env["PWD"] = p.dir
	env[proc.MarkVariable] = mark
	p.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := env[name]
		return replaced
	})
	for name, value := range env {
		p.env = append(p.env, name+"="+value)
	}
	return p, nil
}

func optionalTable(l *lua.LState, spec *lua.LTable, key string) *lua.LTable {
	value := spec.RawGetString(key)
	if table, ok := value.(*lua.LTable); ok {
		return table
	}
	if lua.LVAsBool(value) {
		l.RaiseError("%s must be a table, not a %s", key, value.Type())
	}
	return l.CreateTable(0, 0)
}

// stringList converts a Lua list to strings. It raises an error for a nil item, since skipping an argument
// would shift the others.
func stringList(l *lua.LState, list *lua.LTable, what string) (items []string) {
	for i := range list.Len() {
		item := list.RawGetInt(i + 1)
		if !lua.LVCanConvToString(item) {
			l.RaiseError("item %d of %s must be a string, not %s", i+1, what, item.Type())
		}
		items = append(items, item.String())
	}
	return items
}

// findExecutables returns the executables with a name in the folders of search, a PATH. It skips relative
// folders, through which a project could supply a program.
func findExecutables(name, search string) (found []string) {
	for _, dir := range filepath.SplitList(search) {
		path := filepath.Join(dir, name)
		info := stat(path)
		isExecutable := info != nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		if isExecutable && filepath.IsAbs(dir) && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}
