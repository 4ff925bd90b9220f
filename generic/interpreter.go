package generic

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// languages execute their input, unless they are given a script. A script may be any kind of
	// agent.
	languages = strings.Fields(`sh bash rbash zsh fish dash ash ksh mksh csh tcsh nu elvish xonsh pwsh powershell
		python pypy node nodejs deno bun ts-node tsx ruby perl php lua luajit tclsh guile racket sbcl clj clojure
		R julia octave ocaml scala kotlinc swift`)
	// consoles execute their input whatever their arguments are, as those name a database or the
	// like.
	consoles = strings.Fields(`ipython bpython ptpython irb pry psysh iex erl ghci utop jshell groovysh evcxr gore
		sqlite duckdb psql pgcli mysql mariadb mycli sqlcmd sqlplus usql mongo mongosh redis-cli valkey-cli cqlsh gdb lldb`)
	// launchers start a program that their arguments name.
	launchers = strings.Fields(`env exec nice nohup stdbuf rlwrap timeout ionice script sudo doas ssh docker podman kubectl
		uv uvx poetry pipenv pdm conda mamba micromamba pixi mise npx bundle`)
	// consoleModules are the modules for which `python -m` starts a REPL.
	consoleModules = strings.Fields(`asyncio code pdb`)
	// valueFlags are the languages' flags that take a value, which must not be mistaken for a
	// script.
	valueFlags = strings.Fields(`--rcfile --init-file -W -X -I -r --require --import`)
)

// Interprets reports whether the program executes its input, as a shell does. extra holds the
// agent's arguments.
func (s Spec) Interprets(extra ...string) bool {
	if s.Interpreter != nil {
		return *s.Interpreter
	}
	return IsInterpreter(s.Binary, slices.Concat(s.Args, extra))
}

// IsInterpreter reports whether a command line starts a known shell or REPL.
func IsInterpreter(binary string, args []string) bool {
	name := programName(binary)
	switch {
	case slices.Contains(consoles, name):
		return true
	case slices.Contains(languages, name):
		return isInteractive(args)
	case slices.Contains(launchers, name):
		// With nothing but a host, ssh opens a shell, and so do `sudo -i` and a plain `script`.
		opensShell := name == "ssh" && len(args) == 1 || name == "sudo" && slices.Contains(args, "-i") ||
			name == "script" && !slices.ContainsFunc(args, func(arg string) bool { return endsInFlag(arg, "c") })
		return opensShell || containsInterpreter(args)
	}
	return false
}

// programName drops the folder, a login shell's dash and the version, as of /usr/bin/python3.12.
func programName(path string) string {
	return strings.TrimRight(strings.TrimPrefix(filepath.Base(path), "-"), "0123456789.")
}

// shortFlags matches up to four short flags in one argument, such as -euo.
var shortFlags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+][a-zA-Z]{1,4}$`) })

// endsInFlag reports whether arg is a group of short flags whose last is one of the letters.
// Only the last can take the next argument as its value.
func endsInFlag(arg, letters string) bool {
	return shortFlags().MatchString(arg) && strings.ContainsAny(arg[len(arg)-1:], letters)
}

// isInteractive reports whether a language with these arguments starts a REPL, instead of
// running a script.
func isInteractive(args []string) bool {
	for i := 0; i < len(args); i++ {
		rest := args[i+1:]
		arg := args[i]
		switch {
		case arg == "-m" && len(rest) > 0 && slices.Contains(consoleModules, rest[0]):
			return true
		case endsInFlag(arg, "cm"):
			return containsInterpreter(rest)
		case arg == "--interactive" || arg == "repl" || shortFlags().MatchString(arg) && strings.Contains(arg, "i"):
			return true
		case slices.Contains(valueFlags, arg) || endsInFlag(arg, "o"):
			i++
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return i > 0 && args[i-1] == "-s" // then it is no script, but the shell's $1
		}
	}
	return true
}

// containsInterpreter looks for a shell or a REPL anywhere in a command line whose syntax is not
// known.
func containsInterpreter(args []string) bool {
	words := strings.Fields(strings.Join(args, " "))
	for i, word := range words {
		isUsersShell := strings.Contains(word, "$SHELL") || strings.Contains(word, "${SHELL")
		if isUsersShell || !strings.HasPrefix(word, "-") && IsInterpreter(strings.ToLower(word), words[i+1:]) {
			return true
		}
	}
	return false
}
