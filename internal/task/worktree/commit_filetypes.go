package worktree

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"crux/internal/fileutil"
)

// This file recognizes secrets and the output of tools, by name and by content.

var (
	installedFolders = []string{
		"node_modules", "bower_components", ".pnpm-store", ".venv", ".tox", ".nox", ".terraform", ".next", ".nuxt", ".svelte-kit",
	}
	cacheFolders = []string{
		"__pycache__", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
		".turbo", ".gradle", ".parcel-cache", ".nyc_output",
	}
	cacheFiles = []string{"*.pyc", ".DS_Store", ".coverage", ".eslintcache", "*.tsbuildinfo"}

	// outputFolders have names that a source folder could have too. Each counts as generated only
	// if one of its listed files is beside it.
	outputFolders = map[string][]string{
		"dist":     {"package.json", "pyproject.toml", "setup.py"},
		"build":    {"package.json", "pyproject.toml", "setup.py", "build.gradle", "build.gradle.kts", "CMakeLists.txt"},
		"coverage": {"package.json", "Gemfile"},
		"htmlcov":  {".coverage"},
		"target":   {"Cargo.toml", "pom.xml"},
		"vendor":   {"composer.json"},
		"_build":   {"mix.exs", "dune-project"},
	}
	// generatedMarkers are files that mark the folder they are in as generated.
	generatedMarkers = []string{"pyvenv.cfg", "CMakeCache.txt", "CACHEDIR.TAG"}

	secretFiles = []string{
		".env", ".env.*", "*.env", ".netrc", ".pgpass", ".git-credentials", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
		"*.p12", "*.pfx", "*.jks", "*.keystore", "*.tfstate", "*.tfstate.backup",
	}
	exampleFiles = []string{"*example*", "*sample*", "*template*", "*.tpl", "*.dist", "*default*", "*.schema"}

	// toolFiles are files and folders that tools create. If git ignores one, it is not reported as
	// left out.
	toolFiles = []string{
		".claude", ".codex", ".gemini", ".opencode", ".crux", ".idea", ".vscode", ".yarn", ".cache", ".pnp.*",
		"*.log", "*.out", "*.tmp", "*.pid", "*.lock", "*-lock.*", "*.lcov", "lcov.info", "coverage.*",
		"*.orig", "*.rej", "*.bak", "*~", "*.sw?", "*.o", "*.a", "*.class", "*.map",
	}
)

// secretPattern matches a file that is a private key or a credential. It does not match source code
// that quotes one.
var secretPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A\s*(?:(?:-----BEGIN |Bag Attributes)(?s:.*))?-----BEGIN [A-Z ]*PRIVATE KEY` +
		`|\APuTTY-User-Key-File|(?m:^AGE-SECRET-KEY-1)` +
		`|\A\s*\{(?s:.*)"private_key":\s*"-----BEGIN ` +
		`|\A\s*\[[\w -]+\]\s(?s:.*)(?m:^(?:aws_secret_access_key\s*=\s*\w|password\s*[=:]\s*pypi-))` +
		`|(?m:^//\S+:_authToken\s*=\s*\w)`)
})

// executableMagic holds the first bytes of ELF and Mach-O files.
var executableMagic = []string{"\x7fELF", "\xcf\xfa\xed\xfe"}

// folderExclusion returns why a new folder should not be committed, or "". dir is relative to top.
func folderExclusion(top, dir string) exclusion {
	name := filepath.Base(dir)
	isBeside := func(file string) bool { return fileutil.Exists(filepath.Join(top, dir, "..", file)) }
	isInside := func(file string) bool { return fileutil.Exists(filepath.Join(top, dir, file)) }
	switch {
	case matchesAny(cacheFolders, name):
		return excludedCache
	case dir == "dist", slices.Contains(installedFolders, name), slices.ContainsFunc(outputFolders[name], isBeside):
		return excludedGenerated
	case slices.ContainsFunc(generatedMarkers, isInside):
		return excludedGenerated
	}
	return ""
}

// fileExclusion returns why a new file should not be committed, or "".
func fileExclusion(file string) exclusion {
	name := filepath.Base(file)
	info, err := os.Lstat(file)
	switch {
	case err != nil || info.IsDir():
		return ""
	case matchesAny(cacheFiles, name):
		return excludedCache
	case slices.Contains(installedFolders, name): // a link to the user's node_modules or the like
		return excludedGenerated
	case matchesAny(secretFiles, name) && !matchesAny(exampleFiles, name):
		return excludedSecret
	}
	start := readStart(file)
	switch {
	case secretPattern().Match(start):
		return excludedSecret
	case slices.Contains(executableMagic, string(start[:min(len(start), 4)])):
		return excludedGenerated
	}
	return ""
}

// isToolOutput reports whether an ignored path holds only the output of tools. A name such as cache
// or bin is not enough, because an ignore pattern may match a source folder by chance.
func isToolOutput(top, entry string) bool {
	entry, isDir := strings.CutSuffix(entry, "/")
	if matchesAny(toolFiles, filepath.Base(entry)) || strings.Contains("/"+entry+"/", "/.husky/_/") {
		return true
	}
	if !isDir {
		reason := fileExclusion(filepath.Join(top, entry))
		return reason == excludedCache || reason == excludedGenerated
	}
	if folderExclusion(top, entry) != "" {
		return true
	}
	inside, _ := os.ReadDir(filepath.Join(top, entry))
	return !slices.ContainsFunc(inside, func(file os.DirEntry) bool {
		if file.IsDir() {
			return !isToolOutput(top, filepath.Join(entry, file.Name())+"/")
		}
		return !isToolOutput(top, filepath.Join(entry, file.Name()))
	})
}

// readStartSize is how much of a file is read to recognize it. A private key may come after several
// certificates.
const readStartSize = 16 << 10

// readStart returns the start of a regular file, or nil for anything else.
func readStart(file string) []byte {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer opened.Close()
	start, _ := io.ReadAll(io.LimitReader(opened, readStartSize))
	return start
}

func isBinary(start []byte) bool { return bytes.IndexByte(start, 0) >= 0 }
