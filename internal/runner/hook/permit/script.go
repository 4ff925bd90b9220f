package permit

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxDirs limits the work on a line with many cd commands.
const maxDirs = 32

// script is the state of checking one command line.
type script struct {
	rules Rules
	// dirs are all the folders that the shell may be in by now, since a cd can
	// fail, be skipped, or end with its subshell.
	dirs []string
	// usesRule says that one of the line's commands matched a rule.
	usesRule bool
}

// isSafe checks every node, including the commands inside a word or a here-document.
func (s *script) isSafe(file *syntax.File) bool {
	safe := true
	syntax.Walk(file, func(node syntax.Node) bool {
		safe = safe && s.accepts(node)
		return safe
	})
	return safe
}

func (s *script) accepts(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	case *syntax.Assign:
		return true // it is checked with its command
	case *syntax.Comment:
		return !strings.Contains(node.Text, `\`) // the parser would join the next line to it
	case *syntax.Stmt:
		return node.Cmd != nil && !node.Background && !node.Coprocess
	case *syntax.CmdSubst:
		return !node.Backquotes && !node.TempFile && !node.ReplyVar
	case *syntax.ParamExp:
		return node.Short && node.Param.Value == "?"
	case *syntax.Redirect:
		return opensNoFile(node)
	case *syntax.CallExpr:
		return s.acceptsCall(callWords(node))
	}
	return false
}

var descriptor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d$`) })

func opensNoFile(redirect *syntax.Redirect) bool {
	if redirect.N != nil && !descriptor().MatchString(redirect.N.Value) {
		return false
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.DplOut:
		return descriptor().MatchString(redirect.Word.Lit())
	default:
		return redirect.Word.Lit() == os.DevNull
	}
}

func (s *script) acceptsCall(words []string) bool {
	if s.matchesRule(words) || s.matchesRule(s.withoutGitOptions(words)) {
		s.usesRule = true
		return true
	}
	if len(words) == 2 && words[0] == "cd" {
		dirs := s.resolve(words[1])
		s.dirs = append(s.dirs, dirs...)
		return len(dirs) > 0 && len(s.dirs) <= maxDirs
	}
	return isHarmless(words)
}

func (s *script) matchesRule(words []string) bool {
	return slices.ContainsFunc(s.rules.Commands, func(command string) bool {
		start := strings.Fields(command)
		return len(start) > 0 && len(start) <= len(words) && slices.Equal(words[:len(start)], start)
	})
}

// withoutGitOptions removes the options that models put before git's subcommand, if they give no further access.
func (s *script) withoutGitOptions(words []string) []string {
	if len(words) > 2 && words[0] == "git" && words[1] == "-C" && len(s.resolve(words[2])) > 0 {
		words = slices.Concat(words[:1], words[3:])
	}
	if len(words) > 1 && words[0] == "git" && words[1] == "--no-pager" {
		words = slices.Concat(words[:1], words[2:])
	}
	return words
}

// resolve returns the folders that a path may refer to, or none if one of them is outside the agent's folder.
func (s *script) resolve(path string) []string {
	if path == unknownWord || path == "" || strings.ContainsAny(path[:1], "-+") {
		return nil
	}
	var dirs []string
	for _, dir := range s.dirs {
		// Join would clean away a "..", which IsInside must see.
		target := dir + "/" + path
		if filepath.IsAbs(path) {
			target = path
		}
		if !IsInside(s.rules.Dir, target) {
			return nil
		}
		_, err := os.Stat(target)
		if err == nil && !slices.Contains(dirs, target) {
			dirs = append(dirs, target)
		}
	}
	return dirs
}
