package initialize

import (
	"regexp"
	"slices"
	"strings"
)

// command is one program with its arguments. Its words are always quoted for the shell,
// so no file that they came from can inject shell syntax.
type command struct {
	dir folder
	// env has entries of the form NAME=VALUE. words is the program and its fixed arguments.
	env, words []string
	// options are further arguments, which an agent may replace with its own.
	options []string
	// from is the path of the file that suggested the command, and line is its line there, if known.
	from string
	line int
	// needsVenv is true if the command needs .venv on its PATH.
	needsVenv bool
}

// newCommand makes a command from a line that crux itself supplies. file is the file in dir that suggested it.
func newCommand(dir folder, file, line string) command {
	return command{dir: dir, words: strings.Fields(line), from: dir.path(file)}
}

// folderFlags make a program work in another folder. An agent may use these without asking,
// but it needs approval for a `cd` that leaves its own folder.
var folderFlags = map[string]string{
	"npm": "--prefix", "pnpm": "-C", "yarn": "--cwd", "bun": "--cwd", "make": "-C", "go": "-C", "uv": "--directory",
}

// toStep formats the command for a shell that starts in the project's folder.
func (c command) toStep(project folder) Step {
	words := c.words
	dir := project.relative(string(c.dir))
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	flag := folderFlags[words[0]]
	if dir != "." && flag != "" && !c.needsVenv {
		at := 1
		if words[0] == "bun" && len(words) > 1 { // bun wants its subcommand first
			at = 2
		}
		words = slices.Insert(slices.Clone(words), at, flag, dir)
		dir = "."
	}
	start := shellLine(c.env, words)
	step := Step{Run: strings.TrimSpace(start + " " + shellLine(nil, c.options)), From: sourceLocation(project, c.from, c.line)}
	if c.needsVenv { // Claude Code asks about `.` whatever is allowed
		step.Run = ". .venv/bin/activate && " + step.Run
	} else if !strings.ContainsAny(start, "*;&|<>()`$\n") { // `allow` refuses these characters
		step.allow = start
	}
	if dir != "." { // no subshell, since Claude Code would ask about it
		step.Run = "cd " + quote(dir) + " && " + step.Run
	}
	return step
}

func shellLine(env, words []string) string {
	var quoted []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		quoted = append(quoted, name+"="+quote(value))
	}
	for _, word := range words {
		quoted = append(quoted, quote(word))
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	if matches(`^[\w@%+=:,./-]+$`, word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// matches compiles its pattern at each call, since package-level patterns would slow every start of crux.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
