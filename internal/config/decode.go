package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"

	"crux/pkg/types"
)

// decoder fills in a Config. It continues after a problem, so that one run reports them all.
type decoder struct {
	cfg *Config
	// file is the path to show in problems.
	file     string
	adapters []string
	getenv   func(string) string
	// wasApplied marks a text that a team already runs with. Its connectors may be gone by now.
	wasApplied bool
	// replicas holds the agents made from each key of agents that has more than one.
	replicas map[string][]types.AgentConfig
	// canMessageRoles holds the roles named in can_message, to check once all agents are known.
	canMessageRoles []value

	problems Problems
	// reported prevents repeats of a problem in an anchor that is used many times.
	reported map[Problem]bool
	// overrides holds the CRUX_* variables that were used.
	overrides map[string]string
}

// newDecoder returns a decoder for the team file at an absolute path. getenv gives the overrides.
func newDecoder(path string, adapters []string, getenv func(string) string) *decoder {
	return &decoder{
		cfg:       &Config{Path: path, Root: Root(path)},
		file:      path,
		adapters:  adapters,
		getenv:    getenv,
		reported:  map[Problem]bool{},
		overrides: map[string]string{},
	}
}

func (d *decoder) decodeConfig(data []byte) (*Config, error) {
	if err := d.decodeFile(data, "the file", topLevelKeys(d.cfg)); err != nil {
		return nil, err
	}
	d.cfg.Project.Name = cmp.Or(d.cfg.Project.Name, filepath.Base(d.cfg.Root))
	return d.cfg, nil
}

// decodeFile reads a whole file, which messages call name. Its error is a Problems.
func (d *decoder) decodeFile(data []byte, name string, keys []key) error {
	if root, ok := d.parse(data); ok {
		d.decodeSection(value{Node: root, key: name, prefix: rootPrefix}, keys)
	}
	if len(d.problems) == 0 {
		return nil
	}
	d.reportNoBreakSpace(data)
	slices.SortStableFunc(d.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return d.problems
}

// decodeSection reads each key of a section from its CRUX_* variable, or else from the
// file, or else from its default.
func (d *decoder) decodeSection(section value, keys []key) {
	written, misspelled := d.valuesByKey(section, keys)

	// viper lower-cases keys and splits them at dots, so it gets only the fixed keys of
	// one section at a time, and never a name that the user chose.
	layers := viper.New()
	_ = layers.MergeConfigMap(written) // cannot fail
	for _, k := range keys {
		layers.SetDefault(k.name, literalValue(k.defaultValue, k.name))
		variable := d.useOverride(section, k)
		if variable != "" {
			layers.Set(k.name, d.overrides[variable])
		}
		v, ok := layers.Get(k.name).(value)
		if !ok {
			v = literalValue(layers.GetString(k.name), k.name)
			v.variable = variable
		}
		v.prefix = variableName(section.prefix, k.name)

		isMissing := k.required != "" && (v.isNull() || v.isEmptyText())
		// A misspelled key, or a section that is not a mapping, has been reported already.
		isExplained := misspelled[k.name] || !section.isNull() && !section.isMapping()
		switch {
		case !isMissing:
			k.bind.read(d, v)
		case !isExplained:
			d.failAt(cmp.Or(section.keyLine, section.Line), "%s has no %s; add %s: with %s", section.key, k.name, k.name, k.required)
		}
	}
}

// valuesByKey returns the values written in a section, and reports its unknown keys.
// misspelled holds the keys that those were probably meant to be.
func (d *decoder) valuesByKey(section value, keys []key) (written map[string]any, misspelled map[string]bool) {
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
			// Top-level x- keys are ignored, so that users can define anchors there.
		default:
			misspelled[closestChoice(e.name, names)] = true
			d.failAt(e.line, "unknown key %q; %s", e.name, suggest(e.name, names))
		}
	}
	return written, misspelled
}

// useOverride records the CRUX_* variable that is set for a key in d.overrides, and
// returns its name. It returns "" if there is none.
func (d *decoder) useOverride(section value, k key) string {
	if k.bind.schema.isNested {
		return ""
	}
	for _, name := range []string{k.name, k.alias} {
		variable := variableName(section.prefix, name)
		if variable == "" || d.getenv(variable) == "" {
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

// memberValue returns the settings of one agent, plugin or price of a section. kind is
// what messages call it.
func memberValue(section value, kind string, e entry) value {
	v := e.value
	v.key = kind + " " + strconv.Quote(e.name)
	v.keyLine = e.line
	v.prefix = variableName(section.prefix, e.name)
	return v
}

// fail reports a problem at the line, or in the variable, that v came from.
func (d *decoder) fail(v value, format string, args ...any) {
	if v.variable != "" {
		d.report(Problem{File: v.variable, Message: fmt.Sprintf(format, args...)})
		return
	}
	d.failAt(v.Line, format, args...)
}

func (d *decoder) failAt(line int, format string, args ...any) {
	d.report(Problem{File: d.file, Line: max(line, 1), Message: fmt.Sprintf(format, args...)})
}

func (d *decoder) report(p Problem) {
	if !d.reported[p] {
		d.reported[p] = true
		d.problems = append(d.problems, p)
	}
}
