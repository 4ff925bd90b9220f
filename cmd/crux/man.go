package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manCommand prints the page crux(1) for the release packages. Cobra's own generator would make a page
// for each subcommand, and read their plain help as Markdown.
func manCommand() *cobra.Command {
	return &cobra.Command{
		Use: "man", Args: cobra.NoArgs, Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			root := command.Root()
			page := &manPage{}
			fmt.Fprintf(page, ".TH CRUX 1 \"\" \"crux %s\"\n.nh\n.ad l\n.SH NAME\ncrux \\- %s\n",
				escapeRoff(version()), escapeRoff(root.Short))
			page.WriteString(".SH SYNOPSIS\n.B crux\n.I COMMAND\n[flags]\n.SH DESCRIPTION\n")
			page.writeText(root.Long)
			page.writeText(root.Example)
			page.WriteString(".SH OPTIONS\nEvery command takes these.\n")
			page.writeFlags(root.PersistentFlags())
			for _, group := range root.Groups() {
				page.writeGroup(strings.ToUpper(group.ID), root, group.ID)
			}
			page.writeGroup("OTHER COMMANDS", root, "")
			fmt.Fprintf(page, manEnd, exitFailed, exitUsage, exitTimedOut, exitNeedsPerson)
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

func (p *manPage) writeGroup(title string, root *cobra.Command, id string) {
	fmt.Fprintf(p, ".SH %s\n", title)
	for _, command := range root.Commands() {
		if command.GroupID == id {
			p.writeCommand(command)
		}
	}
}

func (p *manPage) writeCommand(command *cobra.Command) {
	if !command.IsAvailableCommand() {
		return
	}
	fmt.Fprintf(p, ".SS\n%s\n", escapeRoff(strings.TrimSuffix(command.UseLine(), " [flags]")))
	p.writeText(command.Short + ".")
	if command.Name() == "completion" { // its long help explains how to install what the packages already have
		p.writeText(command.Example)
		return
	}
	p.writeText(command.Long)
	if len(command.Aliases) > 0 {
		p.writeText("Also called " + strings.Join(command.Aliases, ", ") + ".")
	}
	p.writeFlags(command.LocalFlags())
	p.writeText(command.Example)
	for _, sub := range command.Commands() {
		p.writeCommand(sub)
	}
}

// writeText fills paragraphs, and leaves those with indented lines as they are.
func (p *manPage) writeText(text string) {
	for paragraph := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			fmt.Fprintf(p, ".PP\n.nf\n%s\n.fi\n", escapeRoff(paragraph))
		} else if paragraph != "" {
			fmt.Fprintf(p, ".PP\n%s\n", escapeRoff(paragraph))
		}
	}
}

func (p *manPage) writeFlags(flags *pflag.FlagSet) {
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
		fmt.Fprintf(p, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", escapeRoff(names), escapeRoff(value), escapeRoff(usage))
	})
}

// escapeRoff keeps roff from reading text as requests, or changing characters that a user would paste.
func escapeRoff(text string) string {
	replacer := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.")
	return replacer.Replace("\n" + text)[1:] // the line feed makes a dot at the very start match too
}
