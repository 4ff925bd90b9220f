package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestRoffLeavesNoRequestInText(t *testing.T) {
	got, want := escapeRoff(".crux/x\n.br \\n --to 'a'\n'b"), `\&.crux/x`+"\n"+`\&.br \en \-\-to \(aqa\(aq`+"\n"+`\(aqb`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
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
