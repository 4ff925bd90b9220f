package luavm

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	lua "github.com/yuin/gopher-lua"

	embedded "crux/agents"
	"crux/internal/connector/session"
	"crux/internal/proc"
)

type silentClient struct{}

func (silentClient) Show(session.Update)                                    {}
func (silentClient) Permit(context.Context, session.PermissionRequest) bool { return false }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestScripts runs each script in testdata in a home of awkward files.
func TestScripts(t *testing.T) {
	maxStdout, maxStderr = 1<<20, 100
	scripts, _ := filepath.Glob("testdata/*.lua")
	if len(scripts) == 0 {
		t.Fatal("no scripts")
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			source, err := os.ReadFile(script)
			must(t, err)
			home := filepath.Join(t.TempDir(), "[home]")
			must(t, os.MkdirAll(home+"/a/b", 0o700))
			t.Chdir(home)
			t.Setenv("HOME", home)
			t.Setenv(proc.MarkVariable, home)
			for _, name := range []string{"top.txt", "a/b/deep.txt", "a/node", "a/tool", "huge"} {
				must(t, os.WriteFile(name, []byte("#!/usr/bin/env node\n"), 0o700))
			}
			must(t, os.WriteFile("a/node", []byte("#!/bin/sh\nprintf beside"), 0o700))
			must(t, os.Truncate("huge", maxFileSize+1))
			must(t, os.Symlink("..", "a/loop"))
			must(t, os.Symlink("self", "self"))
			must(t, syscall.Mkfifo("fifo", 0o600))
			vm := New(script, session.Settings{}, silentClient{})
			vm.root.SetGlobal("same", vm.root.NewFunction(func(l *lua.LState) int {
				got, _ := encodeJSON(l.Get(1), struct{}{})
				if want, _ := encodeJSON(l.Get(2), struct{}{}); string(got) != string(want) {
					t.Errorf("line %d: got %.300s, want %s", vm.scriptLine(l), got, want)
				}
				return 0
			}))
			must(t, vm.Load(t.Context(), string(source)+"\nreturn {}"))
		})
	}
}

func TestAnnotationsAndManualListTheAPI(t *testing.T) {
	annotations, err := embedded.Files.ReadFile("types/praxis.lua")
	must(t, err)
	manual, err := os.ReadFile("../../../docs/lua-api.md")
	must(t, err)
	vm := New("", session.Settings{Model: "m", Dir: "/", Home: "/", Resume: "r", Tools: []string{"crux"}}, silentClient{})
	compare := func(table lua.LValue, pattern string, annotations []byte) {
		var actual, annotated []string
		table.(*lua.LTable).ForEach(func(name, _ lua.LValue) {
			actual = append(actual, name.String())
			if !regexp.MustCompile("`" + name.String() + "[`({]").Match(manual) {
				t.Errorf("the manual lacks %s", name)
			}
		})
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(annotations, -1) {
			annotated = append(annotated, string(match[1]))
		}
		slices.Sort(actual)
		slices.Sort(annotated)
		if !slices.Equal(actual, annotated) {
			t.Errorf("there are\n%v\nbut the annotations list\n%v", actual, annotated)
		}
	}
	compare(vm.root.GetGlobal("praxis"), `function praxis\.(\w+)`, annotations)
	compare(vm.contextTable(CallContext{ProcessPath: "/"}), `@field (\w+)`, regexp.MustCompile(`@class praxis.Context\n(.+\n)+`).Find(annotations))
}
