package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"crux/internal/fileutil"
)

// cache is a folder in which a toolchain keeps what it can download or build again.
type cache struct {
	// program is the tool that needs it. If that is installed, a missing folder is created.
	program string
	// setting moves it. It is a variable, or a key in a file that toolSettings reads.
	setting string
	// path is its usual place, which starts with one of the baseFolders.
	path string
}

// pnpmStore goes by node, since corepack or npx may bring pnpm.
var pnpmStore = cache{"node", "npm_config_store_dir", "$PNPM_HOME/store"}

var knownCaches = []cache{
	{"go", "GOCACHE", "$CACHE/go-build"},
	{"go", "GOMODCACHE", "$GOPATH/pkg/mod"},
	{"go", "", "$GOPATH/pkg/sumdb"},
	{"", "GOTMPDIR", ""},
	{"golangci-lint", "GOLANGCI_LINT_CACHE", "$CACHE/golangci-lint"},
	{"staticcheck", "STATICCHECK_CACHE", "$CACHE/staticcheck"},

	{"npm", "npm_config_cache", "$HOME/.npm"},
	{"npm", "", "$CACHE/node-gyp"},
	{"corepack", "COREPACK_HOME", "$CACHE/node/corepack"},
	pnpmStore,
	{"node", "", "$PNPM_HOME/.tools"},
	{"node", "npm_config_cache_dir", "$CACHE/pnpm"},
	{"pnpm", "npm_config_state_dir", "$STATE/pnpm"},
	{"yarn", "YARN_CACHE_FOLDER", "$CACHE/yarn"},
	{"yarn", "YARN_GLOBAL_FOLDER", "$HOME/.yarn/berry"},
	{"", "", "$DATA/yarn/berry"},
	{"bun", "BUN_INSTALL_CACHE_DIR", "$HOME/.bun/install/cache"},
	{"deno", "DENO_DIR", "$CACHE/deno"},
	{"", "PLAYWRIGHT_BROWSERS_PATH", "$CACHE/ms-playwright"},
	{"", "PUPPETEER_CACHE_DIR", "$CACHE/puppeteer"},
	{"", "CYPRESS_CACHE_FOLDER", "$CACHE/Cypress"},
	{"", "", "$CACHE/prisma"},

	{"python3", "PIP_CACHE_DIR", "$CACHE/pip"},
	{"uv", "UV_CACHE_DIR", "$CACHE/uv"},
	{"uv", "UV_PYTHON_INSTALL_DIR", "$DATA/uv/python"},
	{"poetry", "POETRY_CACHE_DIR", "$CACHE/pypoetry"},
	{"pipenv", "PIPENV_CACHE_DIR", "$CACHE/pipenv"},
	{"pre-commit", "PRE_COMMIT_HOME", "$CACHE/pre-commit"},

	{"cargo", "", "$CARGO_HOME/registry"},
	{"cargo", "", "$CARGO_HOME/git"},
	{"cargo", "CARGO_TARGET_DIR", ""},
	{"sccache", "SCCACHE_DIR", "$CACHE/sccache"},
	{"ccache", "CCACHE_DIR", "$CACHE/ccache"},
}

// toolchains is how the user has set up their tools.
type toolchains struct {
	setting func(string) string
	bases   []map[string]string
}

func readToolchains(getenv func(string) string) toolchains {
	setting := toolSettings(getenv)
	return toolchains{setting, baseFolders(setting)}
}

// caches returns the caches that exist, and those of the tools that are installed.
func (t toolchains) caches() (folders []string) {
	for _, c := range knownCaches {
		for i, bases := range t.bases {
			path := c.locate(t.setting, bases)
			if fileutil.Exists(path) || i == 0 && isOnPath(c.program, t.setting("PATH")) {
				folders = append(folders, path)
			}
		}
	}
	return folders
}

func (c cache) locate(setting func(string) string, bases map[string]string) string {
	return cmp.Or(setting(c.setting), os.Expand(c.path, func(name string) string { return bases[name] }))
}

// pnpmEnv tells pnpm where its store is. Otherwise it tries a link in the folder above, which also holds
// its program and so stays closed, and then makes a new store in the worktree.
func (t toolchains) pnpmEnv(workdir string) map[string]string {
	if len(t.bases) == 0 {
		return nil
	}
	store := pnpmStore.locate(t.setting, t.bases[0])
	env := map[string]string{"pnpm_config_store_dir": store}
	// Up to version 10, pnpm reads only the name that npm warns of.
	for _, pattern := range []string{"pnpm-*.yaml", "*/pnpm-*.yaml", "*/*/pnpm-*.yaml"} {
		if found, _ := fs.Glob(os.DirFS(workdir), pattern); len(found) > 0 {
			env[pnpmStore.setting] = store
			break
		}
	}
	return env
}

// baseFolders returns what the paths of knownCaches start with. On macOS there is a second set, since
// only some tools follow Apple's convention.
func baseFolders(setting func(string) string) []map[string]string {
	home := setting("HOME")
	bases := func(cacheHome, pnpmHome string) map[string]string {
		goPath, _, _ := strings.Cut(setting("GOPATH"), ":")
		data := cmp.Or(setting("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
		return map[string]string{
			"HOME":       home,
			"CACHE":      cacheHome,
			"DATA":       data,
			"STATE":      cmp.Or(setting("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")),
			"GOPATH":     cmp.Or(goPath, filepath.Join(home, "go")),
			"PNPM_HOME":  cmp.Or(setting("PNPM_HOME"), pnpmHome, filepath.Join(data, "pnpm")),
			"CARGO_HOME": cmp.Or(setting("CARGO_HOME"), filepath.Join(home, ".cargo")),
		}
	}
	if home == "" {
		return nil
	}
	usual := bases(cmp.Or(setting("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "")
	if runtime.GOOS == "darwin" {
		return []map[string]string{bases(filepath.Join(home, "Library", "Caches"), filepath.Join(home, "Library", "pnpm")), usual}
	}
	return []map[string]string{usual}
}

// toolSettings returns a lookup in the environment, and then in the user's own files for go and npm.
// It never reads a project's .npmrc, by which an agent could widen its sandbox.
func toolSettings(getenv func(string) string) func(string) string {
	home := getenv("HOME")
	configHome := cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	if runtime.GOOS == "darwin" {
		configHome = filepath.Join(home, "Library", "Application Support")
	}
	stored := map[string]string{}
	read := func(prefix, file string) {
		data, _ := fileutil.ReadSettings(file)
		for line := range strings.Lines(string(data)) {
			key, value, _ := strings.Cut(line, "=")
			value = os.Expand(strings.Trim(value, "\"' \t\r\n"), getenv)
			if rest, isInHome := strings.CutPrefix(value, "~/"); isInHome {
				value = filepath.Join(home, rest)
			}
			stored[prefix+strings.ReplaceAll(strings.TrimSpace(key), "-", "_")] = value
		}
	}
	read("", cmp.Or(getenv("GOENV"), filepath.Join(configHome, "go", "env")))
	read("npm_config_", filepath.Join(home, ".npmrc"))
	read("npm_config_", filepath.Join(configHome, "pnpm", "rc"))
	return func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToUpper(name)), stored[name]) }
}

func isOnPath(program, path string) bool {
	return program != "" && slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool {
		return fileutil.Exists(filepath.Join(dir, program))
	})
}
