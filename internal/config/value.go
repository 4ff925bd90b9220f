package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a YAML node, with any alias resolved, and where it came from.
type value struct {
	*yaml.Node
	// key is what messages call the value.
	key string
	// keyLine is the line of the key that holds the value, if one does.
	keyLine int
	// variable is the CRUX_* variable that gave the value, if one did.
	variable string
	// prefix is the start of the variables that override keys inside the value. It is
	// empty where keys cannot be overridden.
	prefix string
}

func newValue(n *yaml.Node, key string) value {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return value{Node: n, key: key}
}

// literalValue returns a value for a default or an override. An empty text gives a null value.
func literalValue(text, key string) value {
	if text == "" {
		return value{Node: &yaml.Node{}, key: key}
	}
	return value{Node: &yaml.Node{Kind: yaml.ScalarNode, Value: text}, key: key}
}

func (v value) isNull() bool { return v.Kind == 0 || v.Tag == "!!null" }

func (v value) isEmptyText() bool { return v.Kind == yaml.ScalarNode && v.Value == "" }

// hasText reports whether v is a scalar that is neither null nor empty.
func (v value) hasText() bool { return v.Kind == yaml.ScalarNode && !v.isNull() && v.Value != "" }

func (v value) isMapping() bool { return v.Kind == yaml.MappingNode }

// scalar returns a single value as it is spelled, so 1.10 and 010 stay as they are.
func (d *decoder) scalar(v value) (text string, ok bool) {
	switch {
	case v.Kind != yaml.ScalarNode:
		d.fail(v, "%s takes a single value; put quotes around one that starts with [, { or -, or holds \": \"", v.key)
	case v.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(v.Tag, "!!"):
		d.fail(v, "YAML reads %s as a tag; put quotes around a value that starts with !", v.Tag)
	case strings.ContainsRune(v.Value, 0):
		d.fail(v, "%s holds a NUL character, which no program can be given; remove it", v.key)
	default:
		return v.Value, true
	}
	return "", false
}

// listItems returns the items of a list. example shows a list, for the error message.
func (d *decoder) listItems(v value, example string) []value {
	if v.isNull() {
		return nil
	}
	if v.Kind != yaml.SequenceNode {
		d.fail(v, "%s takes a list; write it as %s", v.key, example)
		return nil
	}
	items := make([]value, len(v.Content))
	for i, n := range v.Content {
		items[i] = newValue(n, "an item of "+v.key)
	}
	return items
}

// entry is one pair of a mapping.
type entry struct {
	name  string
	line  int
	value value
}

// entries returns a mapping's pairs in order, with merge keys (<<) applied. canonical maps
// every spelling of a key to one name. example shows a pair, for the error message.
func (d *decoder) entries(v value, canonical func(string) string, example string) []entry {
	if v.isNull() {
		return nil
	}
	if v.Kind != yaml.MappingNode {
		d.fail(v, "%s takes keys with values; write them as %s", v.key, example)
		return nil
	}
	var all []entry
	indexes := map[string]int{} // the index in all of each key
	lines := map[string]int{}   // the line of each key that does not come from a merge
	for i := 0; i < len(v.Content); i += 2 {
		key := newValue(v.Content[i], "a key of "+v.key)
		if key.Tag == "!!merge" {
			for _, e := range d.mergedEntries(newValue(v.Content[i+1], "<<"), canonical) {
				if _, taken := indexes[e.name]; !taken {
					indexes[e.name] = len(all)
					all = append(all, e)
				}
			}
			continue
		}
		name, ok := d.scalar(key)
		if !ok {
			continue
		}
		name = canonical(name)
		line := v.Content[i].Line
		if first, isRepeat := lines[name]; isRepeat {
			d.failAt(line, "%q is already set on line %d; remove or rename one of them", name, first)
			continue
		}
		lines[name] = line
		e := entry{name, line, newValue(v.Content[i+1], name)}
		if at, taken := indexes[name]; taken {
			all[at] = e
		} else {
			indexes[name] = len(all)
			all = append(all, e)
		}
	}
	return all
}

// mergedEntries returns the pairs that a << key brings in. If a key repeats, the first one counts.
func (d *decoder) mergedEntries(v value, canonical func(string) string) []entry {
	const example = "<<: *anchor"
	if v.Kind != yaml.SequenceNode {
		return d.entries(v, canonical, example)
	}
	var all []entry
	for _, source := range d.listItems(v, example) {
		all = append(all, d.entries(source, canonical, example)...)
	}
	return all
}

// namedEntries returns the entries of a mapping whose keys the user chooses.
func (d *decoder) namedEntries(v value, example string) []entry {
	return d.entries(v, func(name string) string { return name }, example)
}
