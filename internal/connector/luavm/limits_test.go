//go:build e2e

package luavm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"crux/internal/connector/session"
	"crux/internal/testutil/limittest"
)

// warningClient keeps the last update as an error.
type warningClient struct {
	silentClient
	err error
}

func (w *warningClient) Show(update session.Update) { w.err = errors.New(update.Text) }

// scriptRunner returns a function that runs Lua with n set, and gives its error or its warning.
func scriptRunner(t *testing.T, source string) func(n int) error {
	return func(n int) error {
		var client warningClient
		err := New("a.lua", session.Settings{}, &client).Load(t.Context(), fmt.Sprintf("local n = %d; %s; return {}", n, source))
		return errors.Join(err, client.err)
	}
}

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 768) {
		return
	}
	t.Chdir(t.TempDir())
	limittest.Near(t, "Nested calls, tail calls included", 2, "stack overflow",
		scriptRunner(t, "local function f(i) if i < n then return f(i + 1) end end f(1)"))
	limittest.Edge(t, "Nested calls of `pcall`", "stack overflow",
		scriptRunner(t, "local function f(i) if i < n then assert(pcall(f, i + 1)) end end f(0)"))
	limittest.Edge(t, "Levels in a table that becomes JSON", "nested too deeply",
		scriptRunner(t, "local a = {} for _ = 2, n do a = {a} end praxis.json_encode(a)"))
	limittest.Edge(t, "File for `read_file`", "gives nil", func(n int) error {
		must(t, os.WriteFile("file", nil, 0o600))
		must(t, os.Truncate("file", int64(n)))
		return scriptRunner(t, "assert(#assert(praxis.read_file('file'), 'gives nil') == n)")(n)
	})
	const run = "local r = praxis.command_run({program = 'sh', args = {'-c', 'head -c ' .. n .. ' /dev/zero %s'}}) "
	limittest.Edge(t, "Standard output of a command", "stopped after 64 MiB",
		scriptRunner(t, fmt.Sprintf(run, "")+"assert(r.success and #r.stdout == n, r.stderr)"))
	limittest.Edge(t, "Standard error of a command", "1 dropped",
		scriptRunner(t, fmt.Sprintf(run, ">&2")+"assert(#r.stderr == n, n - #r.stderr .. ' dropped')"))
	limittest.Edge(t, "Levels of folders in a walk", "left out", func(n int) error {
		deepest := filepath.Join(fmt.Sprint(n), strings.Repeat("a/", n-1))
		must(t, os.MkdirAll(deepest, 0o700))
		must(t, os.WriteFile(deepest+"/file", nil, 0o600))
		return scriptRunner(t, "assert(#praxis.walk_files(n, 1000) == 1, 'left out')")(n)
	})
	// Each link counts for itself and for the files behind it, which spares making them all.
	const behind = 499
	must(t, os.Mkdir("full", 0o700))
	for i := range behind {
		must(t, os.Link("file", fmt.Sprint("full/", i)))
	}
	limittest.Near(t, "Entries in a walk, glob or listing", 1, "after 200000 entries", func(n int) error {
		must(t, os.Mkdir(fmt.Sprint(n), 0o700))
		for i := range n/(behind+1) + n%(behind+1) {
			target := "../file"
			if i < n/(behind+1) {
				target = "../full"
			}
			must(t, os.Symlink(target, fmt.Sprint(n, "/", i)))
		}
		return scriptRunner(t, "praxis.glob_files(n .. '/*/x*')")(n)
	})
}

func TestLimitsOfMemory(t *testing.T) {
	if !limittest.RunCapped(t, 2048) {
		return
	}
	limittest.Edge(t, "Result of `string.rep` or `table.concat`", "256 MiB", func(n int) error {
		if n > maxStringSize {
			return errors.Join(scriptRunner(t, "assert(not pcall(string.rep, 'x', n))")(n),
				scriptRunner(t, "local a, s = {'x'}, ('x'):rep(2^20) for i = 1, n / #s do a[i + 1] = s end table.concat(a)")(n))
		}
		return scriptRunner(t, "assert(#('x'):rep(n) == n)")(n)
	})
	// What counts is the memory of the script's process. Never touched, this much is quick to hold.
	limittest.Near(t, "Memory of a script", 16<<20, "out of memory", func(n int) error {
		held := make([]byte, n)
		defer runtime.KeepAlive(held)
		if n > MemoryLimit {
			return scriptRunner(t, "praxis.sleep_ms(1e6)")(n)
		}
		return scriptRunner(t, "praxis.sleep_ms(100)")(n)
	})
}
