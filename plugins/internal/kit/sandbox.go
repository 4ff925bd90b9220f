package kit

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/sandbox"
)

// FindShell returns the path of the first of the named shells that is bash or zsh and is installed, or else
// that of bash or zsh. Agents write their commands for those two.
func FindShell(getenv func(string) string, preferred ...string) (string, error) {
	for _, name := range append(preferred, "bash", "zsh") {
		if base := filepath.Base(name); base != "bash" && base != "zsh" {
			continue
		}
		if filepath.IsAbs(name) && fileutil.Exists(name) {
			return name, nil
		}
		for _, dir := range filepath.SplitList(getenv("PATH")) {
			if path := filepath.Join(dir, name); filepath.IsAbs(dir) && fileutil.Exists(path) {
				return path, nil
			}
		}
	}
	return "", errors.New("the sandbox needs bash or zsh on PATH; install one")
}

// WriteScript writes the script through which an agent's commands pass, into a folder of its own. One of
// its lines must be ProofLine.
func WriteScript(box *sandbox.Sandbox, name string, lines ...string) (path string, err error) {
	return WriteFile(filepath.Join(box.Dir, "bin"), name, "#!/bin/sh\n"+strings.Join(lines, "\n")+"\n", 0o700)
}

// ProofLine is the line with which a script records that the agent has called it.
func ProofLine(box *sandbox.Sandbox) string {
	return "true 2>/dev/null >" + ShellQuote([]string{box.ScriptProof()}) // with ":", a failure would end the script
}

// PatchedFiles returns the paths that a patch for the tool apply_patch adds, changes, moves or deletes.
func PatchedFiles(patch string) (paths []string) {
	for _, groups := range patchHeader().FindAllStringSubmatch(patch, -1) {
		paths = append(paths, strings.TrimSpace(groups[1]))
	}
	return paths
}

var patchHeader = Pattern(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)`)

// CheckEdits returns why the agent may not edit one of the files, or nil.
func CheckEdits(box *sandbox.Sandbox, dir string, paths []string) (err error) {
	for _, path := range paths {
		err = cmp.Or(err, box.CheckEdit(dir, path))
	}
	return err
}
