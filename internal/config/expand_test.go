package config

import (
	"os/user"
	"testing"

	"crux/pkg/types"
)

func TestExpandFindsHomesAsAShellDoes(t *testing.T) {
	t.Setenv("HOME", "/home/${A}")
	root, err := user.Lookup("root")
	if err != nil {
		t.Fatal(err)
	}
	getenv := func(name string) string { return map[string]string{"A": "~/a:~/b"}[name] }
	for value, want := range map[string]string{
		"~/.claude-work":   "/home/${A}/.claude-work",
		"~":                "/home/${A}",
		"/bin:~/bin:~":     "/bin:/home/${A}/bin:/home/${A}",
		"~root/x":          root.HomeDir + "/x",
		"~/bin:${A}":       "/home/${A}/bin:~/a:~/b",
		"~1.2.3":           "~1.2.3",
		"http://host/~me/": "http://host/~me/",
		"a ~/b":            "a ~/b",
	} {
		equal(t, Expand(types.AgentConfig{Env: map[string]string{"X": value}}, getenv).Env["X"], want)
	}
	agent := types.AgentConfig{Command: []string{"~/bin/ssh", "~/theirs"}}
	equal(t, Expand(agent, getenv).Command, []string{"/home/${A}/bin/ssh", "~/theirs"})
	equal(t, agent.Command[0], "~/bin/ssh")
}
