package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/pluginloader"
)

var (
	fence      = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan   = regexp.MustCompile("`[^`\n]+`")
	quotedWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

// manual returns the text of every page, by its path.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"../../README.md", "../../CONTRIBUTING.md", "../../docs/*.md", "../../docs/*/*.md"} {
		paths, _ := filepath.Glob(pattern) // the pattern is valid
		if len(paths) == 0 {
			t.Fatalf("no page is at %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = string(text)
		}
	}
	return pages
}

// checkManual calls try for everything that find returns for each page. It fails if find returns almost nothing.
func checkManual(t *testing.T, find func(page string) []string, try func(path, found string) error) {
	count := 0
	for path, page := range manual(t) {
		for _, found := range find(page) {
			count++
			if err := try(path, found); err != nil {
				t.Errorf("%s: %s\n%v", path, found, err)
			}
		}
	}
	if count < 10 {
		t.Errorf("found only %d in the manual", count)
	}
}

func examples(page string, languages ...string) (texts []string) {
	for _, block := range fence.FindAllStringSubmatch(page, -1) {
		if slices.Contains(languages, block[1]) {
			texts = append(texts, block[2])
		}
	}
	return texts
}

func prose(page string) string { return fence.ReplaceAllString(page, "") }

// cruxArgs returns the arguments that a line of shell gives to crux, if it runs it.
func cruxArgs(line string) (args []string, runs bool) {
	words := quotedWord.FindAllString(line, -1)
	at := slices.Index(words, "crux")
	if at < 0 || at > 0 && !slices.Contains([]string{"$", "|", "&&"}, words[at-1]) {
		return nil, false
	}
	for _, word := range words[at+1:] {
		if strings.ContainsAny(word[:1], "#|&<>") {
			break
		}
		args = append(args, strings.Trim(word, `"'`))
	}
	return args, true
}

func withoutOtherPrograms(lines []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool {
		_, runs := cruxArgs(line)
		return !runs
	})
}

func TestManualsTeamsAndPlansLoad(t *testing.T) {
	file := filepath.Join(t.TempDir(), ".crux", "config.yaml")
	if err := os.Mkdir(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	checkManual(t, func(page string) []string { return examples(page, "yaml") }, func(_, text string) error {
		if strings.HasPrefix(text, "generic_plugins:") {
			text += "agents: {a: {plugin: claude}}"
		}
		err := os.WriteFile(file, []byte(text), 0o600)
		if err == nil && strings.HasPrefix(text, "tasks:") {
			_, err = config.LoadPlan(file)
		} else if err == nil {
			_, err = config.Load(file, pluginloader.Adapters())
		}
		return err
	})
}

func TestManualsCommandLinesParse(t *testing.T) {
	checkManual(t, func(page string) []string {
		return withoutOtherPrograms(strings.Split(strings.Join(examples(page, "sh", "console", "text"), ""), "\n"))
	}, func(_, line string) error {
		args, _ := cruxArgs(line)
		command, rest, err := newRootCommand(func() {}).Find(args)
		if err != nil {
			return err
		}
		if err := command.ParseFlags(rest); err != nil {
			return err
		}
		return errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
	})
}

// A sentence may leave out a command's arguments, so only its name and flags are checked.
func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	root, name := newRootCommand(func() {}), regexp.MustCompile(`^[a-z]+$`)
	checkManual(t, func(page string) []string {
		spans := codeSpan.FindAllString(prose(page), -1)
		for i := range spans {
			spans[i] = strings.Trim(spans[i], "`")
		}
		return withoutOtherPrograms(spans)
	}, func(_, span string) error {
		args, _ := cruxArgs(span)
		command, rest, _ := root.Find(args) // what it cannot find stays in rest
		if command.HasSubCommands() && len(rest) > 0 && name.MatchString(rest[0]) {
			return fmt.Errorf("%s has no command %s", command.CommandPath(), rest[0])
		}
		command.InitDefaultHelpFlag()
		for _, word := range rest {
			if word == "--" {
				break
			}
			if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "--") && command.Flag(flag[2:]) == nil {
				return fmt.Errorf("%s does not take %s", command.CommandPath(), flag)
			}
		}
		return nil
	})
}

func TestManualsLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):]+)\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	checkManual(t, func(page string) (targets []string) {
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(page), ""), -1) {
			targets = append(targets, found[1])
		}
		return targets
	}, func(path, target string) error {
		file, anchor, _ := strings.Cut(target, "#")
		file = filepath.Join(filepath.Dir(path), cmp.Or(file, filepath.Base(path)))
		if anchor == "" {
			_, err := os.Stat(file)
			return err
		}
		page, err := os.ReadFile(file)
		for _, found := range heading.FindAllStringSubmatch(prose(string(page)), -1) {
			if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor {
				return nil
			}
		}
		return cmp.Or(err, errors.New("no heading has that anchor"))
	})
}

func TestManualNamesRealSourceFiles(t *testing.T) {
	sourcePath := regexp.MustCompile("`((?:cmd|e2e|internal|pkg|plugins|supervisor)/[a-z0-9_./]*)`")
	checkManual(t, func(page string) (paths []string) {
		for _, found := range sourcePath.FindAllStringSubmatch(prose(page), -1) {
			paths = append(paths, found[1])
		}
		return paths
	}, func(_, path string) error {
		_, err := os.Stat(filepath.Join("../..", path))
		return err
	})
}
