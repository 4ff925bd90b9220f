package starter

import (
	"strings"
	"testing"

	"crux/internal/config"
)

func TestTeamsUseWhatIsInstalled(t *testing.T) {
	for _, test := range []struct{ shape, installed, want string }{
		{"solo", "a b", "engineer:a"},
		{"pair", "a", "engineer:a reviewer:a"},
		{"pair", "a b c", "engineer:a reviewer:b"},
		{"lead", "a", "lead:a worker-1:a worker-2:a"},
		{"lead", "a b", "lead:a worker-1:b worker-2:a"},
		{"lead", "a b c d", "lead:a worker-1:b worker-2:c worker-3:d"},
	} {
		shape, err := FindShape(test.shape)
		if err != nil {
			t.Fatal(err)
		}
		installed := strings.Fields(test.installed)
		path, err := shape.Team(installed).Write(t.TempDir(), false)
		if err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(path, installed)
		if err != nil {
			t.Fatal(err)
		}
		var cast []string
		for _, agent := range cfg.Agents {
			cast = append(cast, agent.Name+":"+agent.Plugin)
		}
		if got := strings.Join(cast, " "); got != test.want {
			t.Errorf("%s from %s is %s; want %s", test.shape, test.installed, got, test.want)
		}
	}
}
