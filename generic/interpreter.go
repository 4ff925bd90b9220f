package generic

import (
	"path/filepath"
	"slices"
	"strings"
)

var (
	// languages run what is typed, unless they are given a script, which may be any agent.
	languages = strings.Fields(`sh bash zsh fish dash ash ksh mksh csh tcsh nu elvish xonsh pwsh powershell
		python pypy node nodejs deno bun ts-node tsx ruby perl php lua luajit tclsh guile racket sbcl clj clojure
		R julia octave ocaml scala kotlinc swift`)
	// consoles run what is typed whatever their arguments, which name a database or the like.
	consoles = strings.Fields(`ipython bpython ptpython irb pry psysh iex erl ghci utop jshell groovysh evcxr gore
		sqlite duckdb psql pgcli mysql mariadb mycli sqlcmd sqlplus usql mongo mongosh redis-cli valkey-cli cqlsh gdb lldb`)
	// launchers start a program that their arguments name.
	launchers = strings.Fields(`env exec nice nohup stdbuf rlwrap sudo doas ssh docker podman kubectl
		uv uvx poetry pipenv pdm conda mamba micromamba pixi mise npx bundle`)
	// valueFlags of the languages are followed by something that is no script.
	valueFlags = strings.Fields(`--rcfile --init-file -o +o -O +O -W -X -I -r --require --import`)
)

// Interprets reports whether the program runs what it is given, as a shell does. extra are
// an agent's own arguments.
func (s Spec) Interprets(extra ...string) bool {
	if s.Interpreter != nil {
		return *s.Interpreter
	}
	return isInterpreter(s.Binary, slices.Concat(s.Args, extra))
}

func isInterpreter(binary string, args []string) bool {
	switch name := programName(binary); {
	case slices.Contains(consoles, name):
		return true
	case slices.Contains(languages, name):
		return isInteractive(args)
	case slices.Contains(launchers, name):
		// With nothing but a host, ssh opens a shell, and so does `sudo -i`.
		opensShell := name == "ssh" && len(args) == 1 || name == "sudo" && slices.Contains(args, "-i")
		return opensShell || namesInterpreter(args)
	}
	return false
}

// programName drops the folder and the version, as of /usr/bin/python3.12.
func programName(path string) string { return strings.TrimRight(filepath.Base(path), "0123456789.") }

func isInteractive(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-i" || arg == "--interactive" || arg == "repl":
			return true
		case arg == "-c" || arg == "-lc" || arg == "-m":
			return namesInterpreter(strings.Fields(strings.Join(args[i+1:], " ")))
		case slices.Contains(valueFlags, arg):
			i++
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return false
		}
	}
	return true
}

// namesInterpreter looks for one in a command line whose syntax is not known.
func namesInterpreter(words []string) bool {
	for i, word := range words {
		if isInterpreter(strings.ToLower(word), words[i+1:]) {
			return true
		}
	}
	return false
}
