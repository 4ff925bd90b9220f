package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/testutil/projecttest"
	"crux/pkg/types"
	"crux/plugins"
)

func TestAWorktreeIsTrustedAsItsProjectIs(t *testing.T) {
	for name, test := range map[string]struct{ folder, level, want string }{
		"trusted":            {"shop", "trusted", "trusted"},
		"untrusted":          {"shop", "untrusted", "untrusted"},
		"another folder":     {"other", "trusted", ""},
		"its earlier place":  {"shop/.crux/worktrees/dev", "trusted", "trusted"},
		"answered for there": {"shop-crux/dev", "untrusted", ""},
	} {
		t.Run(name, func(t *testing.T) {
			site, worktree := projecttest.WithWorktree(t)
			config := fmt.Sprintf("projects.%q.trust_level = %q", filepath.Join(site, test.folder), test.level)
			if err := os.WriteFile(filepath.Join(site, "config.toml"), []byte(config), 0o600); err != nil {
				t.Fatal(err)
			}
			getenv := func(name string) string { return map[string]string{"CODEX_HOME": site}[name] }
			command, err := Plugin{}.Launch(types.AgentConfig{Workdir: worktree}, plugins.LaunchContext{Getenv: getenv})
			if err != nil {
				t.Fatal(err)
			}
			given, _ := cutSettings(command.Args, "projects")
			got, _ := section(section(given, "projects"), worktree)["trust_level"].(string)
			if got != test.want {
				t.Errorf("got %q, want %q, in %s", got, test.want, strings.Join(command.Args, " "))
			}
		})
	}
}
