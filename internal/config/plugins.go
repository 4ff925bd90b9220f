package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"crux/generic"
	"crux/internal/connector/catalog"
	"crux/pkg/types"
)

func (d *decoder) readPlugins(section value) {
	d.cfg.Plugins = map[string]generic.Spec{}
	for _, e := range d.namedEntries(section, "my-tool: {binary: …, ready_pattern: …}") {
		if e.name == "" || strings.ContainsFunc(e.name, unicode.IsControl) {
			d.failAt(e.line, "plugin name %q is empty or holds a control character; rename it", e.name)
		}
		if adapter, taken := findChoice(e.name, d.adapters); taken {
			d.failAt(e.line, "%q is the name of a built-in adapter; rename this plugin, to %q for example", adapter, "my-"+e.name)
		}
		var spec generic.Spec
		d.decodeSection(memberValue(section, "plugin", e), pluginKeys(&spec))
		spec.Name = cmp.Or(spec.Name, e.name)
		d.cfg.Plugins[e.name] = spec
	}
}

func (d *decoder) isRegexPlugin(name string) bool {
	_, ok := d.cfg.Plugins[name]
	return ok
}

// luaPrefix selects a connector when an adapter or a regex plugin has the same name.
const luaPrefix = "lua:"

// readPluginName returns the name of an agent's plugin, in the plugin's own letter case.
func (d *decoder) readPluginName(v value, isOnNode bool) string {
	text, ok := d.scalar(v)
	if !ok {
		return ""
	}
	known := slices.Concat(d.adapters, slices.Sorted(maps.Keys(d.cfg.Plugins)))
	if name, ok := findChoice(text, known); ok {
		return name
	}
	connectors := append(catalog.Names(d.cfg.Root), acpPlugin, browserPlugin)
	script, hasPrefix := strings.CutPrefix(text, luaPrefix)
	name, ok := findChoice(script, connectors)
	known = append(known, connectors...)
	if hasPrefix {
		name = luaPrefix + name
		known = connectors
	}
	if ok {
		return name
	}
	// A node may have its own plugin by that name.
	if isOnNode || d.wasApplied {
		return text
	}
	scripts, _ := catalog.List(d.cfg.Root) // a script that cannot be read counts as unknown
	switch {
	case slices.ContainsFunc(scripts, func(s catalog.Script) bool { return s.ShortName == script }):
		d.fail(v, "the connector %q is disabled or broken; see `crux connectors list`", script)
	case hasPrefix:
		d.fail(v, "unknown connector %q; %s", script, suggest(script, known))
	case closestChoice(text, known) == "":
		d.fail(v, "unknown plugin %q; describe it under generic_plugins, or %s", text, suggest(text, known))
	default:
		d.fail(v, "unknown plugin %q; %s", text, suggest(text, known))
	}
	return name
}

var knownCapabilities = []types.Capability{
	types.CapCodeGeneration, types.CapFileEditing, types.CapCodeReview, types.CapShellExecution,
}

var snakeCase = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)

// readCapabilities accepts the user's own words. It refuses one that looks like a typo
// for a known capability, which would otherwise have no effect and go unnoticed.
func (d *decoder) readCapabilities(v value) []types.Capability {
	var all []types.Capability
	for _, item := range d.wordItems(v) {
		text, ok := d.scalar(item)
		word := strings.ToLower(text)
		known := closestChoice(word, knownCapabilities)
		switch {
		case !ok:
		case known != "" && string(known) != word && levenshtein.ComputeDistance(word, string(known)) <= 2:
			d.fail(item, "unknown capability %q; did you mean %q?", text, known)
		case !snakeCase.MatchString(word):
			d.fail(item, "capability %q is not a snake_case word; write it like code_review", text)
		case !slices.Contains(all, types.Capability(word)):
			all = append(all, types.Capability(word))
		}
	}
	return all
}
