package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manCommand prints crux(1) for the packages. Cobra's own generator would make a page
// for each subcommand, and read their plain help as Markdown.
func manCommand() *cobra.Command {
	return &cobra.Command{
		Use: "man", Args: cobra.NoArgs, Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			root, page := command.Root(), &manPage{}
			fmt.Fprintf(page, ".TH CRUX 1 \"\" \"crux %s\"\n.nh\n.ad l\n.SH NAME\ncrux \\- %s\n", roff(version()), roff(root.Short))
			page.WriteString(".SH SYNOPSIS\n.B crux\n.I COMMAND\n[flags]\n.SH DESCRIPTION\n")
			page.prose(root.Long)
			page.prose(root.Example)
			page.WriteString(".SH OPTIONS\nEvery command takes these.\n")
			page.flags(root.PersistentFlags())
			for _, group := range root.Groups() {
				page.group(strings.ToUpper(group.ID), root, group.ID)
			}
			page.group("OTHER COMMANDS", root, "")
			fmt.Fprintf(page, manEnd, exitFailed, exitUsage, exitTimedOut, exitPerson)
			_, err := fmt.Print(page)
			return err
		},
	}
}

const manEnd = `.SH EXIT STATUS
0 is done, %d failed, %d bad usage or a bad team file, %d out of time, and %d in need of a person.
.SH SEE ALSO
.BR tmux (1),
and the manual in share/doc/crux.
`

type manPage struct{ strings.Builder }

func (p *manPage) group(title string, root *cobra.Command, id string) {
	fmt.Fprintf(p, ".SH %s\n", title)
	for _, command := range root.Commands() {
		if command.GroupID == id {
			p.command(command)
		}
	}
}

func (p *manPage) command(command *cobra.Command) {
	if !command.IsAvailableCommand() {
		return
	}
	fmt.Fprintf(p, ".SS\n%s\n", roff(strings.TrimSuffix(command.UseLine(), " [flags]")))
	p.prose(command.Short + ".")
	if command.Name() == "completion" { // its long help is about setting up what the packages hold
		p.prose(command.Example)
		return
	}
	p.prose(command.Long)
	if len(command.Aliases) > 0 {
		p.prose("Also called " + strings.Join(command.Aliases, ", ") + ".")
	}
	p.flags(command.LocalFlags())
	p.prose(command.Example)
	for _, sub := range command.Commands() {
		p.command(sub)
	}
}

// prose fills paragraphs, and leaves those with indented lines as they are.
func (p *manPage) prose(text string) {
	for paragraph := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			fmt.Fprintf(p, ".PP\n.nf\n%s\n.fi\n", roff(paragraph))
		} else if paragraph != "" {
			fmt.Fprintf(p, ".PP\n%s\n", roff(paragraph))
		}
	}
}

func (p *manPage) flags(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "false", "0", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(p, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), roff(value), roff(usage))
	})
}

// roff keeps text from being read as requests, and examples fit to be pasted.
func roff(text string) string {
	escaped := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.").Replace("\n" + text)
	return escaped[1:]
}
