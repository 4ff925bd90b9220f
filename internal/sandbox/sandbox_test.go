package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// TestMain lets the test binary stand in for `crux confine`.
func TestMain(m *testing.M) {
	if len(os.Args) < 4 || os.Args[1] != "confine" {
		os.Exit(m.Run())
	}
	box, err := Load(os.Args[2])
	if err == nil {
		err = box.Exec(os.Args[3:])
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// fixture is a home, a repository with a remote, and a linked worktree of it, all under one folder.
type fixture struct {
	*testing.T
	base, home, root, worktree string
	env                        map[string]string
}

func newFixture(t *testing.T, parent string) *fixture {
	base, err := os.MkdirTemp(parent, "crux it's [a] = test")
	must(t, err)
	base = fileutil.Resolve(base)
	f := &fixture{T: t, base: base, home: base + "/home", root: base + "/shop", worktree: base + "/tree"}
	t.Cleanup(func() {
		must(t, fileutil.RemoveTree(base))
		must(t, fileutil.RemoveTree(project.Project(f.root).TempRoot()))
	})
	t.Setenv("HOME", f.home)
	f.env = map[string]string{"HOME": f.home, "PATH": os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM": "1"}
	out, err := f.run(base, "sh", "-ec", `mkdir home; printf '[user]\nname = Pat\nemail = pat@example.com\n' >home/.gitconfig
		git init -q --bare origin.git; git init -q -b main shop; cd shop; echo mine >file; git add .; git commit -qm Start
		git remote add origin ../origin.git; git worktree add -q ../tree`)
	if err != nil {
		t.Fatal(out)
	}
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) run(dir string, argv ...string) (string, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	for name, value := range f.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (f *fixture) options() Options {
	getenv := func(name string) string { return f.env[name] }
	return Options{Project: project.Project(f.root), Name: "a", Workdir: f.worktree, Own: []string{f.worktree}, Getenv: getenv}
}

func (f *fixture) sandbox(o Options) *Sandbox {
	box, err := New(o)
	must(f.T, err)
	return box
}

func TestACommandWritesOnlyWhatIsAllowed(t *testing.T) {
	f := newFixture(t, "/var/tmp")
	o := f.options()
	o.Writable = []string{f.home + "/made/for/it", f.home + "/one.log"}
	must(t, os.WriteFile(o.Writable[1], nil, 0o600))
	box := f.sandbox(o)
	f.env["SCRATCH"] = t.TempDir()
	for command, succeeds := range map[string]bool{
		`mkdir -p a/b && echo x >a/b/c && mv a/b/c a/d && ln a/d "$TMPDIR/linked" ; mkfifo a/pipe && rm -r a`: true,
		`echo x >"$TMPDIR/a" && echo x >"$SCRATCH/a" && echo x >/dev/null && echo x >/dev/stdout`:             true,
		`rm -r "$TMPDIR"`:                   true, // and the next command has a new one
		`touch ~/made/for/it/a ~/.npm/a`:    true,
		`echo x >>~/one.log`:                true,
		`git status && git log && git diff`: true,
		`cd "$TMPDIR" && git clone -q "$OLDPWD" clone && git init -q --bare b && git -C clone push -q ../b HEAD:refs/heads/x`: true,

		`rm ~/one.log`:                                 false,
		`touch ~/new`:                                  false,
		`echo x >../shop/file`:                         false,
		`mv ../shop/file .`:                            false,
		`ln ../shop/file other`:                        false,
		`ln -s ../shop/file link && echo x >link`:      false,
		`perl -e 'truncate("../shop/file", 0) or die'`: false,
		`git commit --allow-empty -m x`:                false,
		`git branch -D main`:                           false,
		`git config --global user.name Agent`:          false,
		`git init -q --bare "$SCRATCH/open.git" && git push "$SCRATCH/open.git" HEAD`: false,
		`git -C ../shop push origin main`:                                             false,
	} {
		out, err := f.run(f.worktree, box.Command("sh", "-c", command)...)
		if (err == nil) != succeeds {
			t.Errorf("%s: %v\n%s", command, err, out)
		}
	}
	f.env["GIT_SSH_COMMAND"] = "false"
	for _, address := range []string{"https://127.0.0.1:1/shop", "git@box:shop", "alias:shop"} {
		out, _ := f.run(f.base, box.Command("git", "-C", "origin.git", "push", address, "--all")...)
		if !strings.Contains(out, "allows-no-push") {
			t.Errorf("a push from another repository to %s gave %s", address, out)
		}
	}
}

// A task's prompt tells its agent to restore a file in this way.
func TestGitReadsFilesThatLFSHolds(t *testing.T) {
	f := newFixture(t, "/var/tmp")
	out, err := f.run(f.worktree, "sh", "-ec", `git lfs install --skip-repo; git lfs track big; echo first >big; git add .; git commit -qm Big`)
	if err != nil {
		t.Fatal(out)
	}
	const script = `echo other >big; git diff --stat; git cat-file --filters HEAD:./big >big; git status --short; cat big`
	out, err = f.run(f.worktree, f.sandbox(f.options()).Command("sh", "-ec", script)...)
	if err != nil || !strings.HasSuffix(out, "\nfirst\n") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestAFolderThatHoldsSomethingClosedStaysClosed(t *testing.T) {
	f := newFixture(t, "/tmp")
	f.env["npm_config_cache"] = f.home
	f.env["GOCACHE"] = f.base
	o := f.options()
	o.Own = nil
	o.Writable = []string{f.worktree}
	box := f.sandbox(o)
	for _, path := range []string{"/tmp/a", f.home + "/a", f.worktree + "/a", f.root + "/a", box.Dir + "/a"} {
		if box.Allows(path) {
			t.Errorf("%s is open: %q", path, box.Writable)
		}
	}
	if !box.Allows(box.Temp + "/new/a") {
		t.Errorf("its own temporary folder is closed: %q", box.Writable)
	}
}

func TestAnEditIsJudgedByWhereItLands(t *testing.T) {
	f := newFixture(t, "/var/tmp")
	box := f.sandbox(f.options())
	must(t, os.Symlink(f.root, f.worktree+"/out"))
	must(t, os.Symlink(f.home+"/missing", f.worktree+"/broken"))
	must(t, os.Symlink("file", f.worktree+"/in"))
	for path, isAllowed := range map[string]bool{
		"file": true, "in": true, "new/deep/file": true, f.worktree + "/file": true, "/tmp/a": true,
		"../shop/file": false, "out/file": false, "out/new/file": false, "broken": false, f.worktree + "2/a": false, "~/.bashrc": false,
	} {
		if err := box.CheckEdit(f.worktree, path); (err == nil) != isAllowed {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestCachesFollowTheUsersSettings(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		"bin/go": "", "bin/npm": "", "bin/node": "", ".cache/Cypress/a": "",
		".npmrc":         "; mine\r\ncache = \"~/npm cache\"\r\nstore-dir=${HOME}/store\r\n",
		".config/go/env": "GOMODCACHE=/srv/modules\n",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o700))
	}
	env := map[string]string{"HOME": home, "PATH": home + "/bin", "GOCACHE": "/srv/build", "GOPATH": "/srv/go:/srv/other"}
	got := readToolchains(func(name string) string { return env[name] }).caches()
	for _, want := range []string{"/srv/build", "/srv/modules", "/srv/go/pkg/sumdb", home + "/npm cache", home + "/store", home + "/.cache/Cypress"} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not in %q", want, got)
		}
	}
	for _, unwanted := range []string{home + "/.npm", home + "/.cache/pip", home + "/.cargo/registry", home + "/.cache/puppeteer"} {
		if slices.Contains(got, unwanted) {
			t.Errorf("%s is in %q", unwanted, got)
		}
	}
}

func TestARefusalNamesThePath(t *testing.T) {
	base := fileutil.Resolve(t.TempDir())
	box := &Sandbox{Writable: []string{base + "/tree"}, Repository: []string{base + "/shop"}}
	for output, want := range map[string]string{
		"/bin/sh: 1: cannot create ~/my notes/a: Permission denied":                                                          "~/my notes/a",
		"./test.sh: line 3: ~/a: Permission denied\nmake: *** Error 1":                                                       "~/a",
		"mkdir: cannot create directory ‘~/.m2’: Permission denied":                                                          "~/.m2",
		"touch: cannot touch '../a': Permission denied":                                                                      "~/a",
		"    a_test.go:9: open ~/a: permission denied":                                                                       "~/a",
		"PermissionError: [Errno 13] Permission denied: '~/a'":                                                               "~/a",
		"Error: EACCES: permission denied, rename '~/tree/a' -> '~/b'":                                                       "~/b",
		"java.io.FileNotFoundException: ~/a (Permission denied)":                                                             "~/a",
		"java.nio.file.AccessDeniedException: ~/a":                                                                           "~/a",
		"error: failed to create `~/a`\n\nCaused by:\n  Permission denied (13)":                                              "~/a",
		"warning: ~/first: Permission denied\nerror: ~/second: Permission denied":                                            "~/second",
		"error running git 'config' '--local': 'error: could not lock config file ~/a: Permission denied' 'exit status 255'": "~/a",
		"/bin/sh: 1: ./test.sh: Permission denied":                                                                           "",
		"/bin/sh: 1: test: Permission denied":                                                                                "",
		"git@example.com: Permission denied (publickey).":                                                                    "",
		"~/a: No such file or directory":                                                                                     "",
	} {
		got := box.refusedPath(strings.ReplaceAll(output, "~", base), base+"/tree")
		if got != strings.ReplaceAll(want, "~", base) {
			t.Errorf("%s\ngave %q, want %q", output, got, want)
		}
	}
	if text := box.Refusal("error: could not lock config file "+base+"/shop/.git/config: Permission denied", base); !strings.Contains(text, "repository") {
		t.Errorf("for the repository: %q", text)
	}
}
