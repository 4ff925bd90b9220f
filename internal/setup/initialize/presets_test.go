package initialize

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"crux/internal/config"
)

func TestTeamsUseWhatIsInstalled(t *testing.T) {
	for _, test := range []struct{ preset, installed, want string }{
		{"solo", "a b", "engineer:a"},
		{"pair", "a", "engineer:a reviewer:a"},
		{"pair", "a b c", "engineer:a reviewer:b"},
		{"lead", "a", "lead:a worker-1:a worker-2:a"},
		{"lead", "a b", "lead:a worker-1:b worker-2:a"},
		{"lead", "a b c d", "lead:a worker-1:b worker-2:c worker-3:d"},
	} {
		preset, err := FindPreset(test.preset)
		if err != nil {
			t.Fatal(err)
		}
		installed := strings.Fields(test.installed)
		path, err := preset.Team(installed).Write(t.TempDir(), false)
		if err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(path, installed)
		if err != nil {
			t.Fatal(err)
		}
		var agents []string
		for _, agent := range cfg.Agents {
			agents = append(agents, agent.Name+":"+agent.Plugin)
		}
		if got := strings.Join(agents, " "); got != test.want {
			t.Errorf("%s from %s is %s; want %s", test.preset, test.installed, got, test.want)
		}
	}
}

func TestOnlyAWorkerInAWorktreeMaySetUpAndCommit(t *testing.T) {
	preset, err := FindPreset("lead")
	if err != nil {
		t.Fatal(err)
	}
	team := preset.Team([]string{"a"})
	team.Checks = DetectChecks(t.Context(), writeFiles(t, fileTree{"go.mod": "", "package.json": packageWithTest, "package-lock.json": "", "uv.lock": "", "pyproject.toml": "", "test_a.py": ""}))
	team.EnableWorktrees()
	path, err := team.Write(t.TempDir(), false)
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path, []string{"a"})
	if err != nil {
		t.Fatal(err)
	}
	if cfg.Work.Merge != config.MergeAuto || cfg.Work.Review != "reviewer" {
		t.Errorf("tasks go by %+v", cfg.Work)
	}
	may := map[string]string{}
	for _, agent := range cfg.Agents {
		if agent.DenyAfter == 0 {
			t.Errorf("a request of %s waits for ever", agent.Name)
		}
		for _, command := range []string{
			"go test ./parser", "npm test", "npm ci", "uv sync --locked", "git diff", "git commit -m x", "crux task log a --gates",
			"git push", "git config --global a b", "git branch -D main", "git checkout main", "git stash", "git -C .. commit", "npm publish", "crux task merge a",
		} {
			if slices.ContainsFunc(agent.Allow, func(start string) bool { return strings.HasPrefix(command+" ", start+" ") }) {
				may[agent.Name] += command + ";"
			}
		}
	}
	const worker = "go test ./parser;npm test;npm ci;uv sync --locked;git diff;git commit -m x;crux task log a --gates;"
	if want := map[string]string{"lead": "go test ./parser;npm test;git diff;crux task log a --gates;", "worker-1": worker, "worker-2": worker}; !maps.Equal(may, want) {
		t.Errorf("the agents may run %v, want %v", may, want)
	}
}
