package codex

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/internal/fileutil"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const catalogTimeout = 10 * time.Second

// migrationFlags keep Codex from starting with a dialog that offers a newer model. Codex skips
// an offer that its config lists as seen, and that entry must name the offered model.
func migrationFlags(cfg types.AgentConfig, config layers, launch plugins.LaunchContext) []string {
	if cfg.Model == "" && !kit.HasFlag(cfg.Args, "--model", "-m") && config.get("model") == nil {
		return nil // Codex picks a current one
	}
	fetched, _ := fileutil.ReadSettings(filepath.Join(codexHome(launch.Getenv), "models_cache.json"))
	ownPath, _ := config.get("model_catalog_json").(string)
	own, _ := fileutil.ReadSettings(ownPath)

	offers := table{}
	for _, data := range [][]byte{bundledCatalog(cfg, launch), fetched, own} {
		for _, model := range kit.ParseJSON(data).Get("models").Array() {
			if upgrade := model.Get("upgrade.model").Str; upgrade != "" {
				offers[model.Get("slug").Str] = upgrade
			}
		}
	}
	if len(offers) == 0 {
		return nil
	}
	return settingFlag("notice.model_migrations", offers)
}

// bundledCatalog asks the installed Codex for the models that it ships with, since
// each release has others. It needs no network, and gets a home of its own to write in.
func bundledCatalog(cfg types.AgentConfig, launch plugins.LaunchContext) []byte {
	program, found := lookPath(launch.Getenv("PATH"))
	if !found || launch.Dir == "" {
		return nil
	}
	home, err := os.MkdirTemp(launch.Dir, "codex-home-")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(home)

	ctx, cancel := context.WithTimeout(context.Background(), catalogTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, "debug", "models", "--bundled")
	command.Dir = cfg.Workdir // a version manager picks the release by the folder
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(cfg.Unset, name)
	})
	command.Env = append(command.Env, "PATH="+launch.Getenv("PATH"), "HOME="+launch.Getenv("HOME"), "CODEX_HOME="+home)
	command.WaitDelay = time.Second
	catalog, _ := command.Output() // without it, the offer shows as a dialog
	return catalog
}

// lookPath finds Codex on the agent's PATH, which need not be this process's.
func lookPath(path string) (string, bool) {
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, binary)); err == nil && filepath.IsAbs(program) {
			return program, true
		}
	}
	return "", false
}
