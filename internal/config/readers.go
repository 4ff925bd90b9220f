package config

import (
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"crux/internal/glob"
)

// This file parses the general types of value. Each function reports a bad value once,
// and returns something that lets the other checks continue.

// readString returns "" for a null value.
func (d *decoder) readString(v value) string {
	if v.isNull() {
		return ""
	}
	text, _ := d.scalar(v)
	return text
}

// readLine reads text that is shown on one line of a terminal.
func (d *decoder) readLine(v value) string {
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

// readBool accepts the spellings of every YAML version.
func (d *decoder) readBool(v value) bool {
	text, ok := d.scalar(v)
	if !ok {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	d.fail(v, "%s is %q; write true or false", v.key, text)
	return false
}

func (d *decoder) readInt(v value, minimum, maximum int) int {
	text, ok := d.scalar(v)
	if !ok {
		return minimum
	}
	n, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
	switch {
	case n > maximum:
		d.fail(v, "%s is %s; write at most %d", v.key, text, maximum)
	case err != nil || n < minimum:
		d.fail(v, "%s is %q; write a whole number, %d or more", v.key, text, minimum)
	default:
		return n
	}
	return minimum
}

var bareNumber = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

func (d *decoder) readDuration(v value, minimum time.Duration) time.Duration {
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
	case duration < minimum:
		d.fail(v, "%s %s is too short; write %s or more", v.key, text, minimum)
	}
	return duration
}

// minAge leaves a client time to fetch a reply, or to repeat a send after a crash.
const minAge = time.Hour

// readAge refuses minutes, since 6m could be meant as months, and 0, which could mean
// either "keep all" or "keep nothing".
func (d *decoder) readAge(v value) time.Duration {
	written, ok := d.scalar(v)
	text := strings.ToLower(strings.TrimSpace(written))
	if !ok || text == "forever" {
		return Forever
	}
	number := strings.TrimRight(text, "hd")
	unit := map[string]time.Duration{"h": time.Hour, "d": 24 * time.Hour}[text[len(number):]]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	age := n * float64(unit)
	isValid := err == nil && age >= float64(minAge) // false for NaN too
	if !isValid {
		d.fail(v, "%s is %q; write an age of 1h or more in hours or days, such as 12h or 90d, or forever", v.key, written)
		return Forever
	}
	if age >= float64(Forever) {
		return Forever
	}
	return time.Duration(age)
}

const minSize = 64 << 10

// readSize reads a number of bytes, which may end in a unit.
func (d *decoder) readSize(v value) int64 {
	written, ok := d.scalar(v)
	if !ok {
		return 0
	}
	text := strings.TrimRight(strings.ToLower(strings.TrimSpace(written)), "ib")
	number := strings.TrimRight(text, "kmg")
	unit := map[string]float64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[text[len(number):]]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	size := n * unit
	isValid := err == nil && size >= minSize && size < 1e15
	if !isValid {
		d.fail(v, "%s is %q; write a size of 64KB or more, such as 200MB", v.key, written)
	}
	return int64(size)
}

// perlOnly matches lookaround and backreferences, which Go's regular expressions lack.
var perlOnly = regexp.MustCompile(`\(\?<?[=!]|\\[1-9]`)

func (d *decoder) readPattern(v value) string {
	text := d.readString(v)
	if v.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		// A YAML block ends in a line break that its author does not mean to match.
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

// wordItems returns the items of a list. A single word counts as a list of one. Several
// words are not split, since that would need a shell's rules for quotes.
func (d *decoder) wordItems(v value) []value {
	if v.hasText() && !strings.ContainsAny(v.Value, " \t\n,") {
		return []value{v}
	}
	return d.listItems(v, "[one, two]")
}

func (d *decoder) readWords(v value) []string {
	var words []string
	for _, item := range d.wordItems(v) {
		if item.isNull() && item.Value == "" {
			d.fail(item, `%s is empty; remove it, or write "" for an empty argument`, item.key)
		}
		text, _ := d.scalar(item)
		words = append(words, text)
	}
	return words
}

func (d *decoder) readGlobs(v value) (patterns []string) {
	add := func(at value, pattern string) {
		if err := glob.Validate(pattern); err != nil {
			d.fail(at, "in %s, %v", v.key, err)
		}
		patterns = append(patterns, pattern)
	}
	if v.hasText() {
		for _, pattern := range glob.Split(v.Value) {
			add(v, pattern)
		}
		return patterns
	}
	for _, item := range d.listItems(v, `["src/**", "*.md"]`) {
		if pattern, ok := d.scalar(item); ok {
			add(item, pattern)
		}
	}
	return patterns
}

func (d *decoder) readShellCommand(v value) string {
	if v.isNull() || v.Kind != yaml.SequenceNode {
		return d.readString(v)
	}
	d.fail(v, "%s takes one shell command, not a list; write it like \"npm ci && npm test\"", v.key)
	return ""
}

// readPath returns "" for a null value.
func (d *decoder) readPath(v value) string {
	text := d.readLine(v)
	if text == "" {
		return ""
	}
	return d.absolutePath(v, text)
}

// readFolder returns the project's folder for a null value.
func (d *decoder) readFolder(v value) string {
	if v.isNull() && v.Value == "~" {
		d.fail(v, `YAML reads a bare ~ as nothing; write "~" for your home folder, or remove %s`, v.key)
	}
	return d.absolutePath(v, d.readString(v))
}

// readProgram makes a path absolute, and leaves a bare name to be looked up in PATH.
func (d *decoder) readProgram(v value) string {
	text := d.readLine(v)
	if !strings.Contains(text, "/") {
		return text
	}
	return d.absolutePath(v, text)
}

// absolutePath expands a leading ~, and resolves a relative path from the project's folder.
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

// isServerURL reports whether text is a URL with a host and one of the schemes.
func isServerURL(text string, schemes ...string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && slices.Contains(schemes, address.Scheme)
}
