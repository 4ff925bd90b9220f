package codex

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"crux/internal/fileutil"
	"crux/internal/fileutil/nesting"
	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// table is Codex's config, or a part of it.
type table = map[string]any

// section returns the nested table of that name, and adds it if there is none.
func section(t table, name string) table {
	inner, found := t[name].(table)
	if !found {
		inner = table{}
		t[name] = inner
	}
	return inner
}

func codexHome(getenv func(string) string) string {
	return cmp.Or(getenv("CODEX_HOME"), filepath.Join(getenv("HOME"), ".codex"))
}

// settingFlag returns the arguments that set a key for one launch.
func settingFlag(key string, value any) []string {
	var text strings.Builder
	_ = toml.NewEncoder(&text).SetTablesInline(true).Encode(table{"v": value}) // all values come from TOML or are plain
	return []string{"-c", key + "=" + strings.TrimSpace(strings.TrimPrefix(text.String(), "v = "))}
}

// cutSettings removes the -c arguments for the named top-level keys from the args, and returns
// their values. A later -c replaces an earlier one, so crux has to merge these with its own.
func cutSettings(args []string, names ...string) (given table, rest []string) {
	given = table{}
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return given, append(rest, args[i:]...)
		}
		flag, pair, _ := strings.Cut(args[i], "=")
		last := i
		if flag == args[i] && i+1 < len(args) {
			pair = args[i+1]
			last = i + 1
		}
		key, value, _ := strings.Cut(pair, "=")
		path := strings.Split(strings.TrimSpace(key), ".")
		if flag != "-c" && flag != "--config" || !slices.Contains(names, path[0]) {
			rest = append(rest, args[i])
			continue
		}
		parsed := table{}
		if toml.Unmarshal([]byte("v="+value), &parsed) != nil {
			parsed["v"] = value // as Codex does
		}
		parent := given
		for _, name := range path[:len(path)-1] {
			parent = section(parent, name)
		}
		parent[path[len(path)-1]] = parsed["v"]
		i = last
	}
	return given, rest
}

func readConfig(path string) table {
	config := table{}
	data, err := fileutil.ReadSettings(path)
	if err == nil && nesting.TooDeepInTOML(string(data)) < 0 {
		_ = toml.Unmarshal(data, &config) // Codex will say what is wrong with it
	}
	return config
}

// layers are the configs that Codex will read, highest priority first.
type layers []table

func readLayers(cfg types.AgentConfig, getenv func(string) string) layers {
	given, _ := cutSettings(cfg.Args, instructionsKey, "tui", "model", "model_catalog_json", "shell_environment_policy")
	config := layers{given}
	for _, file := range slices.Backward(configFiles(cfg, getenv)) {
		config = append(config, readConfig(file))
	}
	return config
}

// get returns the value of a dotted key, or nil.
func (l layers) get(key string) any {
	for _, layer := range l {
		var value any = layer
		for name := range strings.SplitSeq(key, ".") {
			inner, _ := value.(table)
			value = inner[name]
		}
		if value != nil {
			return value
		}
	}
	return nil
}

// configFiles lists the files that Codex reads, lowest priority first.
func configFiles(cfg types.AgentConfig, getenv func(string) string) []string {
	user := filepath.Join(codexHome(getenv), "config.toml")
	paths := []string{"/etc/codex/config.toml", user}
	long, _ := kit.CutFlag(cfg.Args, "--profile")
	short, _ := kit.CutFlag(cfg.Args, "-p")
	if profile := cmp.Or(long, short); profile != "" {
		paths = append(paths, filepath.Join(codexHome(getenv), profile+".config.toml"))
	}
	// Codex ignores the config of an untrusted folder. It does not start at all in a folder whose
	// trust is unknown.
	projects := section(readConfig(user), "projects")
	maps.Copy(projects, worktreeTrust(cfg.Workdir, getenv))
	var trust any
	for _, dir := range projectFolders(cfg.Workdir) {
		if level, set := section(projects, dir)["trust_level"]; set {
			trust = level
		}
		if trust != "untrusted" {
			paths = append(paths, filepath.Join(dir, ".codex", "config.toml"))
		}
	}
	return paths
}

// projectFolders returns the folders from the repository's root down to workdir, or only workdir
// if there is no repository.
func projectFolders(workdir string) []string {
	if resolved, err := filepath.EvalSymlinks(workdir); err == nil {
		workdir = resolved
	}
	var dirs []string
	for dir := workdir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = slices.Insert(dirs, 0, dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
	}
	return []string{workdir}
}
