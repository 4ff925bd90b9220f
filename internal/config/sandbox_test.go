package config

import (
	"testing"

	"crux/pkg/types"
)

func TestWhatMayWidenASandbox(t *testing.T) {
	team := func() *Config {
		agents := []types.AgentConfig{{Name: "a", Sandbox: true, Permission: types.PermissionReadonly}, {Name: "free"}}
		return &Config{Agents: agents, Work: Work{Writable: []string{"/m2"}}}
	}
	for name, test := range map[string]struct {
		change func(*Config)
		want   bool
	}{
		"another folder":        {func(c *Config) { c.Work.Writable = []string{"/m2", "/gradle"} }, true},
		"no sandbox":            {func(c *Config) { c.Agents[0].Sandbox = false }, true},
		"another tier":          {func(c *Config) { c.Agents[0].Permission = types.PermissionStandard }, true},
		"a cache elsewhere":     {func(c *Config) { c.Agents[0].Env = map[string]string{"GOCACHE": "/papers"} }, true},
		"a variable removed":    {func(c *Config) { c.Agents[0].Unset = []string{"GOCACHE"} }, true},
		"fewer folders":         {func(c *Config) { c.Work.Writable = nil }, false},
		"other instructions":    {func(c *Config) { c.Agents[0].Instructions = "Be brief." }, false},
		"an unconfined agent's": {func(c *Config) { c.Agents[1].Env = map[string]string{"A": "b"} }, false},
	} {
		saved := team()
		test.change(saved)
		if got := WidensSandbox(team(), saved); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
