package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// fuzzFile checks that a file loads the same with a byte order mark, and that a
// refusal names a line of it.
func fuzzFile[T any](f *testing.F, load func(path string) (T, error), check func(*testing.T, T)) {
	path := filepath.Join(f.TempDir(), ".crux", "config.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		loaded, err := load(write(t, path, text))
		if err == nil {
			check(t, loaded)
			if !strings.HasPrefix(text, "\ufeff") && strings.ToValidUTF8(text, "") == text {
				marked, err := load(write(t, path, "\ufeff"+text))
				if err != nil || !reflect.DeepEqual(marked, loaded) {
					t.Errorf("with a byte order mark: %+v, %v; want %+v", marked, err, loaded)
				}
			}
			return
		}
		found, ok := errors.AsType[Problems](err)
		if !ok {
			t.Fatalf("%v names no line", err)
		}
		for _, p := range found {
			if p.Line < 1 || p.Line > len(text)+1 || p.Message == "" || strings.Contains(p.Message, "\x1b") {
				t.Errorf("the problem is %#v", p)
			}
		}
	})
}

func FuzzTeamFile(f *testing.F) {
	own, err := os.ReadFile("../../.crux/config.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(own))
	f.Add("x-a: &a {plugin: claude, replicas: 2, env: {A: '${B}', C: null}}\nagents:\n  a: {<<: *a, role: dev}\nroutes:\n- {from: a, to: '@all', match: x, template: '{{with .Reply}}{{.}}{{end}}'}\n")
	f.Add("generic_plugins:\n  sh: {binary: sh, args: [-i], ready_pattern: '^\\$ $', settle: 5ms}\nlimits: {max_hops: 3}\ntraffic: {max_size: 1MB}\n")
	f.Add("agents: &a [*a\n\t- \"x")
	fuzzFile(f, func(path string) (*Config, error) { return Load(path, adapters) }, func(t *testing.T, c *Config) {
		taken := map[string]bool{}
		for _, agent := range c.Agents {
			if taken[agent.Name] || agent.Name == "" || agent.Role == "" || agent.Plugin == "" {
				t.Errorf("took the agent %+v", agent)
			}
			taken[agent.Name] = true
		}
	})
}

func FuzzPlan(f *testing.F) {
	f.Add("tasks:\n- {id: a, text: one, to: dev}\n- text: |\n    two\n  after: [a]\n")
	f.Add("tasks: [{text: same}, {text: same}]")
	fuzzFile(f, LoadPlan, func(t *testing.T, tasks []PlanTask) {
		taken := map[string]bool{}
		for _, task := range tasks {
			if taken[task.ID] || task.ID == "" || task.Text == "" {
				t.Errorf("took the task %+v", task)
			}
			taken[task.ID] = true
		}
	})
}

// A variable's value is never expanded again, and $${ always stands for ${.
func FuzzExpandText(f *testing.F) {
	f.Add("a ${B} $${C} $D ${")
	f.Fuzz(func(t *testing.T, text string) {
		getenv := func(string) string { return text }
		equal(t, ExpandText("${A}", getenv), text)
		equal(t, ExpandText(strings.ReplaceAll(text, "${", "$${"), getenv), text)
	})
}
