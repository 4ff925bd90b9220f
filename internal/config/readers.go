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

// readString reads text that may be left out.
func (d *decoder) readString(v value) string {
	if v.isNull() {
		return ""
	}
	text, _ := d.scalar(v)
	return text
}

// readLabel reads text that is shown on one line of a terminal.
func (d *decoder) readLabel(v value) string {
	text := d.readString(v)
	if strings.ContainsFunc(text, unicode.IsControl) {
		d.fail(v, "%s %q holds a line break or another control character; remove it", v.key, text)
	}
	return text
}

func readEnum[T ~string](d *decoder, v value, choices []T) T {
	text, ok := d.scalar(v)
	if !ok {
		return ""
	}
	choice, ok := findChoice(strings.TrimSpace(text), choices)
	if !ok {
		d.fail(v, "unknown %s %q; %s", v.key, text, suggest(text, choices))
	}
	return choice
}

// readBool reads a switch, in any of the spellings that YAML has had.
func (d *decoder) readBool(v value) bool {
	text, ok := d.scalar(v)
	word := strings.ToLower(strings.TrimSpace(text))
	on := slices.Contains([]string{"true", "yes", "on", "1"}, word)
	if ok && !on && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
		d.fail(v, "%s is %q; write true or false", v.key, text)
	}
	return on
}

// readInt reads a whole number from 1 to limit.
func (d *decoder) readInt(v value, limit int) int {
	text, ok := d.scalar(v)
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

func (d *decoder) readDuration(v value, least time.Duration) time.Duration {
	text, ok := d.scalar(v)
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

func (d *decoder) readPattern(v value) string {
	text := d.readString(v)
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

// wordItems reads a list. One word alone is a list of one; several are not split,
// since that would need a shell's rules for quotes.
func (d *decoder) wordItems(v value) []value {
	if v.Kind == yaml.ScalarNode && !v.isNull() && v.Value != "" && !strings.ContainsAny(v.Value, " \t\n,") {
		return []value{v}
	}
	return d.listItems(v, "[one, two]")
}

func (d *decoder) readWords(v value) []string {
	var args []string
	for _, item := range d.wordItems(v) {
		if item.isNull() && item.Value == "" {
			d.fail(item, `%s is empty; remove it, or write "" for an empty argument`, item.key)
		}
		text, _ := d.scalar(item)
		args = append(args, text)
	}
	return args
}

func (d *decoder) readEnv(v value) (set map[string]string, unset []string) {
	for _, e := range d.namedEntries(v, "NAME: value") {
		switch {
		case e.name == "" || strings.ContainsAny(e.name, "=:") || strings.ContainsFunc(e.name, unicode.IsControl):
			d.failAt(e.line, "%q cannot name a variable; write NAME: value, with a space after the colon", e.name)
		case e.value.isNull():
			unset = append(unset, e.name)
		default:
			if set == nil {
				set = map[string]string{}
			}
			set[e.name] = d.readString(e.value)
		}
	}
	slices.Sort(unset)
	return set, unset
}

// readFolder reads a path that defaults to the project's folder.
func (d *decoder) readFolder(v value) string {
	if v.isNull() && v.Value == "~" {
		d.fail(v, `YAML reads a bare ~ as nothing; write "~" for your home folder, or remove %s`, v.key)
	}
	return d.absolutePath(v, d.readString(v))
}

// readProgram reads a path, or a bare name that is left for PATH.
func (d *decoder) readProgram(v value) string {
	text := d.readLabel(v)
	if !strings.Contains(text, "/") {
		return text
	}
	return d.absolutePath(v, text)
}

func (d *decoder) absolutePath(v value, path string) string {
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
