package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// TestEveryCommandHasAFileOfItsName expects `crux task add` in task_add.go, made by taskAddCommand.
func TestEveryCommandHasAFileOfItsName(t *testing.T) {
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		words := strings.Fields(strings.ReplaceAll(command.CommandPath(), "-", " "))[1:]
		file := strings.Join(words, "_") + ".go"
		if strings.HasSuffix(file, "_test.go") { // Go would take it for a test
			file = strings.Join(words, "_") + "_command.go"
		}
		constructor := " " + strings.Join(words, "") + "command() *cobra.command {"
		source, err := os.ReadFile(file)
		if err != nil {
			t.Errorf("`%s` needs a file of its own: %v", command.CommandPath(), err)
		} else if !strings.Contains(strings.ToLower(string(source)), constructor) {
			t.Errorf("%s has no constructor that is named after `%s`", file, command.CommandPath())
		}
		for _, sub := range command.Commands() {
			check(sub)
		}
	}
	for _, command := range newRootCommand(func() {}).Commands() {
		if command.Name() != "completion" && command.Name() != "help" { // cobra makes these
			check(command)
		}
	}
}

func TestWhatTakesAnAgentCompletesIt(t *testing.T) {
	first, named := regexp.MustCompile(`^\S+ \[?(AGENT|ROLE|TO|TARGET)\b`), regexp.MustCompile("`(AGENT|ROLE)`|node of this `NAME`")
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if first.MatchString(command.Use) && command.ValidArgsFunction == nil {
			t.Errorf("%s does not complete its argument", command.CommandPath())
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, completes := command.GetFlagCompletionFunc(flag.Name); named.MatchString(flag.Usage) && !completes {
				t.Errorf("%s does not complete --%s", command.CommandPath(), flag.Name)
			}
		})
		for _, sub := range command.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand(func() {}))
}

func TestEveryCommandHasAnExample(t *testing.T) {
	root := newRootCommand(func() {})
	for _, command := range root.Commands() {
		if command.Hidden {
			continue
		}
		if help := command.UsageString(); !strings.Contains(help, "Examples:") || !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("the help of %s shows no example of it:\n%s", command.Name(), help)
		}
		for word := range strings.FieldsSeq(command.Example) {
			if flag, ok := strings.CutPrefix(word, "--"); ok && flag != "" && command.Flag(flag) == nil {
				t.Errorf("an example of %s has %s, which it does not take", command.Name(), word)
			}
		}
	}
}
