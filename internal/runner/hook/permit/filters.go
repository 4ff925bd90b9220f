package permit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// filter is a program that only turns its input into output, as long as it gets only
// these arguments. Any other argument might name a file or a program.
type filter struct {
	// switches and valued are the letters of its options without and with a value.
	switches, valued string
	// operands is the most arguments that may follow the options.
	operands int
}

var filters = map[string]filter{
	"cat":  {switches: "n"},
	"cut":  {valued: "cdf"},
	"grep": {switches: "EFcinoqvwx", valued: "ABCm", operands: 1},
	"head": {switches: "0123456789", valued: "cn"},
	"pwd":  {},
	"rg":   {switches: "Fcinoqvwx", valued: "ABCm", operands: 1},
	"sort": {switches: "fhnru", valued: "kt"},
	"tail": {switches: "0123456789", valued: "cn"},
	"tr":   {switches: "ds", operands: 2},
	"true": {},
	"uniq": {switches: "cdu"},
	"wc":   {switches: "clmw"},
}

var lineRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+(?:,(?:\d+|\$))?p$`) })

// isHarmless reports whether a command is one that models put around the command that matters, and that changes nothing.
func isHarmless(words []string) bool {
	name, args := words[0], words[1:]
	switch {
	case name == "echo":
		return true
	case slices.Contains(args, unknownWord):
		return false
	case name == "printf": // its options and its other verbs can set variables
		return len(args) > 0 && !strings.HasPrefix(args[0], "-") && !strings.Contains(strings.ReplaceAll(args[0], "%s", ""), "%")
	case name == "sed": // its other commands can write and execute
		return len(args) == 2 && args[0] == "-n" && lineRange().MatchString(args[1])
	}
	f, known := filters[name]
	return known && f.accepts(args)
}

// accepts reports whether args are safe for the filter. Options must come first, since BSD programs read later ones as files.
func (f filter) accepts(args []string) bool {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		option := strings.TrimLeft(args[0][1:], f.switches)
		args = args[1:]
		switch {
		case option == "":
		case !strings.Contains(f.valued, option[:1]):
			return false
		case len(option) == 1 && len(args) > 0:
			args = args[1:]
		}
	}
	isOption := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	return len(args) <= f.operands && !slices.ContainsFunc(args, isOption)
}
