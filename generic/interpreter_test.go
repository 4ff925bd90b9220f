package generic

import (
	"strings"
	"testing"
)

func TestKnownShellsAndREPLsAreInterpreters(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"bash", "/bin/bash --norc", "bash --rcfile my.rc", "zsh -f +o zle", "python3.12 -i -q", "python3 -i setup.py", "python -m IPython",
			"node", "deno repl", "sqlite3 shop.db", "psql -h db shop", "R --no-save", "env PS1=$ bash --norc", "docker exec -it box sh",
			"uv run python", "ssh box", "sudo -i", "sh -c cd src && exec bash", "bash --norc -uo pipefail", "bash -ec cd . && exec bash --norc", "bash -s dev",
			`sh -c exec "${SHELL:-/bin/sh}"`, "rbash", "-zsh", "script -q log", "timeout --foreground 8h bash", "python3 -qi init.py", "python3 -m asyncio",
		},
		false: {
			"aider", "aider --model python", "python3 agent.py", "python3 -u agent.py -i", "python3 -m aider", "node cli.js", "bash agent.sh",
			"sh -c exec aider", "ollama run llama3", "env A=1 aider", "uv run python agent.py", "docker run -it aider", "ssh -t box aider",
			"script -qc aider log", "bash -euo pipefail agent.sh", "bash -lic aider", "python3 -Wignore agent.py", "python3 -O agent.py", "timeout 8h aider --node",
		},
	} {
		for _, command := range commands {
			words := strings.Fields(command)
			if got := (Spec{Binary: words[0]}).Interprets(words[1:]...); got != want {
				t.Errorf("%s: got %v", command, got)
			}
			if said := (Spec{Binary: words[0], Args: words[1:], Interpreter: new(!want)}); said.Interprets() == want {
				t.Errorf("%s: the key does not count", command)
			}
		}
	}
}
