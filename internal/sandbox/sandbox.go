// Package sandbox confines commands, so that they can write only the folders that their work needs.
// It guards against mistakes, not against an attacker: reading and the network stay open.
//
// New decides what a sandbox allows, and stores that in the project's state. Command wraps a command
// in `crux confine`, which calls Exec: that confines its own process, and becomes the command.
//
//   - caches.go lists the toolchains' caches, and git.go makes a push fail.
//   - confine_linux.go uses Landlock, and confine_darwin.go sandbox-exec.
//   - guard.go serves an agent's hooks, and refusal.go explains a failed gate.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/project"
)

// Variable is set for every confined command.
const Variable = "CRUX_CONFINED"

const rulesFile = "rules.json"

// Sandbox is the rules for one agent's commands, or for those that crux runs in one worktree.
type Sandbox struct {
	// Dir is the sandbox's own folder in the project's state. No confined command can write it.
	Dir string `json:"-"`
	// Program is the crux binary.
	Program string `json:"program"`
	// Temp is the sandbox's temporary folder.
	Temp string `json:"temp"`
	// Writable lists all that a command may write, except devices: the sandbox's own folders, then Temp, then
	// the shared ones. The paths have no symlinks.
	Writable []string `json:"writable"`
	// Repository lists the folders of the user's checkout and repository.
	Repository []string `json:"repository"`
	// Env is added to each command's environment.
	Env map[string]string `json:"env"`
}

// Options describes a sandbox.
type Options struct {
	Project project.Project
	// Name tells the sandbox from the project's others.
	Name string
	// Workdir is where its commands start. Own lists its own folders, such as the worktree around Workdir.
	// If Own is empty, nothing makes Workdir writable.
	Workdir string
	Own     []string
	// Writable is sandbox.writable.
	Writable []string
	// Getenv reads the commands' environment.
	Getenv func(string) string
}

// New creates a sandbox, or replaces the rules of the one with the same name. It fails on a machine
// that cannot confine.
func New(o Options) (*Sandbox, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	program, err := proc.Executable()
	if err != nil {
		return nil, err
	}
	temp, err := o.Project.MakeTempDir(o.Name)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: DirOf(o.Project, o.Name), Program: program, Temp: temp, Repository: repositoryOf(o.Project)}
	tools := readToolchains(o.Getenv)
	s.Writable = s.chooseWritable(o, tools.caches())
	s.Env = map[string]string{Variable: "1", "TMPDIR": temp, gitVariable: s.gitParameters(o.Getenv)}
	s.Env["TMPPREFIX"] = filepath.Join(temp, "zsh") // where zsh keeps a here-document
	maps.Copy(s.Env, tools.pnpmEnv(o.Workdir))
	s.makeFolders()
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	rules, _ := json.Marshal(s) // strings cannot fail
	return s, errors.Join(s.writeGitConfig(o), os.WriteFile(filepath.Join(s.Dir, rulesFile), rules, 0o600))
}

// DirOf returns the Dir of a project's sandbox.
func DirOf(p project.Project, name string) string { return p.State("sandboxes", project.Key(name)) }

// Load reads the sandbox whose Dir is given. It makes the writable folders again if they were deleted.
func Load(dir string) (*Sandbox, error) {
	s := &Sandbox{Dir: dir}
	if err := fileutil.ReadJSON(filepath.Join(dir, rulesFile), s); err != nil {
		return nil, fmt.Errorf("read the sandbox's rules: %w; `crux restart` writes them again", err)
	}
	s.makeFolders()
	return s, nil
}

// makeFolders creates the missing folders, which a confined command could not do itself.
func (s *Sandbox) makeFolders() {
	for _, path := range s.Writable {
		_ = os.MkdirAll(path, 0o700) // it may be a file; otherwise the tool that needs the folder says so
	}
}

func repositoryOf(p project.Project) []string {
	return resolveAll([]string{string(p), project.FindCheckout(string(p)), project.CommonGitDir(string(p)), p.State()})
}

// chooseWritable leaves out each folder that would also open something that must stay closed. A folder
// cannot be opened in part, so /tmp is closed for a project that lies in it.
func (s *Sandbox) chooseWritable(o Options, caches []string) []string {
	closed := slices.Clone(s.Repository)
	if len(o.Own) == 0 {
		closed = append(closed, o.Workdir)
	}
	writable := slices.Concat(resolveAll(o.Own), []string{s.Temp}, without(o.Writable, closed))

	closed = append(closed, o.Getenv("HOME"), os.Getenv("HOME"))
	for _, area := range o.Project.Layout().Areas() {
		closed = append(closed, area.Root)
	}
	return append(writable, without(slices.Concat(sharedTemp(), caches), closed)...)
}

// without returns the folders that contain none of the closed paths.
func without(folders, closed []string) []string {
	closed = resolveAll(closed)
	return slices.DeleteFunc(resolveAll(folders), func(folder string) bool {
		return slices.ContainsFunc(closed, func(path string) bool { return fileutil.Contains(folder, path) })
	})
}

// resolveAll follows the symlinks in each absolute path, and drops the other paths and any repeat.
func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		path = fileutil.Resolve(filepath.Clean(path))
		if !slices.Contains(resolved, path) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// Shared returns the writable folders that other sandboxes may have too, such as the caches.
func (s *Sandbox) Shared() []string { return s.Writable[slices.Index(s.Writable, s.Temp)+1:] }

// Allows reports whether a confined command may write an absolute path.
func (s *Sandbox) Allows(path string) bool {
	path = fileutil.Resolve(path)
	if _, err := os.Readlink(path); err == nil {
		return false // a broken link, and writing it would create its target
	}
	return isInAny(s.Writable, path)
}

func isInAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return fileutil.Contains(folder, path) })
}

// Command returns the command that runs argv in the sandbox.
func (s *Sandbox) Command(argv ...string) []string {
	return append([]string{s.Program, "confine", s.Dir}, argv...)
}

// Exec confines this process, and replaces it with a command. It returns only if that fails.
func (s *Sandbox) Exec(argv []string) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if err := os.Setenv(name, s.Env[name]); err != nil {
			return err
		}
	}
	return s.exec(program, argv)
}
