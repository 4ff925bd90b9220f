package config

import (
	"errors"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// This file reads the kinds of value that a key can hold. Each function reports
// a bad value once, and returns something that lets the other checks go on.

// str reads text that may be left out.
func (d *decoder) str(v value) string {
	if v.null() {
		return ""
	}
	text, _ := d.text(v)
	return text
}

// label reads text that is shown on one line of a terminal.
func (d *decoder) label(v value) string {
	text := d.str(v)
	if strings.ContainsFunc(text, unicode.IsControl) {
		d.fail(v, "%s %q holds a line break or another control character; remove it", v.key, text)
	}
	return text
}

func oneOf[T ~string](d *decoder, v value, choices []T) T {
	text, ok := d.text(v)
	if !ok {
		return ""
	}
	choice, ok := match(strings.TrimSpace(text), choices)
	if !ok {
		d.fail(v, "unknown %s %q; %s", v.key, text, suggest(text, choices))
	}
	return choice
}

// flag reads a switch, in any of the spellings that YAML has had.
func (d *decoder) flag(v value) bool {
	text, ok := d.text(v)
	word := strings.ToLower(strings.TrimSpace(text))
	on := slices.Contains([]string{"true", "yes", "on", "1"}, word)
	if ok && !on && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
		d.fail(v, "%s is %q; write true or false", v.key, text)
	}
	return on
}

// count reads a whole number from 1 to limit.
func (d *decoder) count(v value, limit int) int {
	text, ok := d.text(v)
	if !ok {
		return 1
	}
	n, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
	switch {
	case n > limit:
		d.fail(v, "%s is %s; write at most %d", v.key, text, limit)
	case err != nil || n < 1:
		d.fail(v, "%s is %q; write a whole number, 1 or more", v.key, text)
	default:
		return n
	}
	return 1
}

var bareNumber = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

func (d *decoder) duration(v value, least time.Duration) time.Duration {
	text, ok := d.text(v)
	if !ok {
		return 0
	}
	duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	switch {
	case err != nil && bareNumber.MatchString(text):
		d.fail(v, "%s %s has no unit; write %[2]ss for seconds, or use ms, m or h", v.key, text)
	case err != nil:
		d.fail(v, "%s %q is not a duration; write one like 25ms, 90s or 1h30m", v.key, text)
	case duration < least:
		d.fail(v, "%s %s is too short; write %s or more", v.key, text, least)
	}
	return duration
}

var perlOnly = regexp.MustCompile(`\(\?<?[=!]|\\[1-9]`)

func (d *decoder) pattern(v value) string {
	text := d.str(v)
	if v.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		// A block ends in a line break that its author does not mean to match.
		text = strings.TrimRight(text, "\n")
	}
	if strings.ContainsRune(text, '\b') {
		d.fail(v, `inside "…" YAML reads \b as a backspace; put %s in single quotes`, v.key)
	}
	_, err := regexp.Compile(text)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		fix := `put \ before a character that stands for itself`
		if perlOnly.MatchString(text) {
			fix = "Go's patterns have no lookaround or backreferences, so write it without"
		}
		d.fail(v, "%s is not a regular expression (%s in %#q); %s", v.key, bad.Code, bad.Expr, fix)
	}
	return text
}

// words reads a list. One word alone is a list of one; several are not split,
// since that would need a shell's rules for quotes.
func (d *decoder) words(v value) []value {
	if v.Kind == yaml.ScalarNode && !v.null() && v.Value != "" && !strings.ContainsAny(v.Value, " \t\n,") {
		return []value{v}
	}
	return d.items(v, "[one, two]")
}

func (d *decoder) args(v value) []string {
	var args []string
	for _, item := range d.words(v) {
		if item.null() && item.Value == "" {
			d.fail(item, `%s is empty; remove it, or write "" for an empty argument`, item.key)
		}
		text, _ := d.text(item)
		args = append(args, text)
	}
	return args
}

func (d *decoder) env(v value) (set map[string]string, unset []string) {
	for _, e := range d.named(v, "NAME: value") {
		switch {
		case e.name == "" || strings.ContainsAny(e.name, "=:") || strings.ContainsFunc(e.name, unicode.IsControl):
			d.failAt(e.line, "%q cannot name a variable; write NAME: value, with a space after the colon", e.name)
		case e.value.null():
			unset = append(unset, e.name)
		default:
			if set == nil {
				set = map[string]string{}
			}
			set[e.name] = d.str(e.value)
		}
	}
	slices.Sort(unset)
	return set, unset
}

// folder reads a path that defaults to the project's folder.
func (d *decoder) folder(v value) string {
	if v.null() && v.Value == "~" {
		d.fail(v, `YAML reads a bare ~ as nothing; write "~" for your home folder, or remove %s`, v.key)
	}
	return d.absolute(v, d.str(v))
}

// program reads a path, or a bare name that is left for PATH.
func (d *decoder) program(v value) string {
	text := d.label(v)
	if !strings.Contains(text, "/") {
		return text
	}
	return d.absolute(v, text)
}

func (d *decoder) absolute(v value, path string) string {
	home, rest := cutHome(path)
	path = home + rest
	if path == "~" || strings.HasPrefix(path, "~/") {
		d.fail(v, "%s starts with ~, but $HOME is not defined; write the path in full", v.key)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.cfg.Root, path)
}
