package config

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
)

// key is one row of a table in keys.go: a key of a section that fills in a T.
type key[T any] struct {
	name string
	// alias is another accepted name.
	alias string
	// defaultValue is the default, as it would be written in the file.
	defaultValue string
	// need, if set, makes the key required and says what it holds.
	required string
	// holds is the form of the value, unless that is plain text.
	holds valueSchema
	// set is called for every key, with a null value if nothing gives one.
	set func(d *decoder, v value, into *T)
}

// decode fills in one section. Keys are taken in the table's order, so that one
// can be checked against those above it.
func decode[T any](d *decoder, section value, keys []key[T], into *T) {
	written, misspelled := valuesByKey(d, section, keys)

	// viper lower-cases keys and splits them at dots, so it is given one
	// section's fixed keys at a time, and never a name of the user's.
	layers := viper.New()
	_ = layers.MergeConfigMap(written) // cannot fail
	for _, k := range keys {
		layers.SetDefault(k.name, literalValue(k.defaultValue, k.name))
		variable := findOverride(d, section, k)
		if variable != "" {
			layers.Set(k.name, d.overrides[variable])
		}
		v, ok := layers.Get(k.name).(value)
		if !ok {
			v = literalValue(layers.GetString(k.name), k.name)
			v.variable = variable
		}
		v.prefix = variableName(section.prefix, k.name)

		if k.required != "" && (v.isNull() || v.isEmptyText()) {
			if !misspelled[k.name] && (section.isNull() || section.isMapping()) {
				d.failAt(cmp.Or(section.keyLine, section.Line), "%s has no %s; add %s: with %s", section.key, k.name, k.name, k.required)
			}
			continue
		}
		k.set(d, v, into)
	}
}

// valuesByKey returns a section's values by key, and the keys that an unknown one was
// probably meant to be.
func valuesByKey[T any](d *decoder, section value, keys []key[T]) (written map[string]any, misspelled map[string]bool) {
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	canonical := func(name string) string {
		for _, k := range keys {
			if strings.EqualFold(name, k.name) || k.alias != "" && strings.EqualFold(name, k.alias) {
				return k.name
			}
		}
		return name
	}
	written = map[string]any{}
	misspelled = map[string]bool{}
	for _, e := range d.entries(section, canonical, names[0]+": …") {
		i := slices.Index(names, e.name)
		switch {
		case i >= 0:
			if !e.value.isNull() || keys[i].defaultValue == "" {
				written[e.name] = e.value
			}
		case section.prefix == rootPrefix && strings.HasPrefix(strings.ToLower(e.name), "x-"):
			// A place to keep anchors.
		default:
			misspelled[closestChoice(e.name, names)] = true
			d.failAt(e.line, "unknown key %q; %s", e.name, suggest(e.name, names))
		}
	}
	return written, misspelled
}

// findOverride returns the variable that is set for a key, if one is.
func findOverride[T any](d *decoder, section value, k key[T]) string {
	for _, name := range []string{k.name, k.alias} {
		variable := variableName(section.prefix, name)
		if k.holds.isNested || variable == "" || d.getenv(variable) == "" {
			continue
		}
		if d.overrides[variable] != "" {
			d.fail(value{variable: variable}, "this variable fits more than one name in the file; unset it, or rename one of them")
		}
		d.overrides[variable] = d.getenv(variable)
		return variable
	}
	return ""
}

const rootPrefix = "CRUX"

var notInVariable = regexp.MustCompile(`[^A-Z0-9]`)

func variableName(prefix, name string) string {
	if prefix == "" || name == "" {
		return ""
	}
	return prefix + "_" + notInVariable.ReplaceAllString(strings.ToUpper(name), "_")
}

// memberValue returns the settings of one agent or plugin of a section.
func memberValue(section value, kind string, e entry) value {
	v := e.value
	v.key = kind + " " + strconv.Quote(e.name)
	v.keyLine = e.line
	v.prefix = variableName(section.prefix, e.name)
	return v
}
