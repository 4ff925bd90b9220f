package recon

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// record is a table from a script, in which any field may have any shape.
type record map[string]any

// get returns the first of the named fields that is set, since connectors use different names for one field.
func (r record) get(names ...string) any {
	for _, name := range names {
		if value := r[name]; value != nil {
			return value
		}
	}
	return nil
}

func (r record) text(names ...string) string { return asText(r.get(names...)) }

func asRecord(value any) record {
	table, _ := value.(map[string]any)
	return table
}

func asText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	}
	return ""
}

// asTexts reads a list of strings, or a single one.
func asTexts(value any) []string {
	list, isList := value.([]any)
	if !isList && asText(value) != "" {
		list = []any{value}
	}
	all := make([]string, len(list))
	for i, item := range list {
		all[i] = asText(item)
	}
	return all
}

// asRecords accepts a list of tables or strings, a single table or string, or a table of tables by name. A
// string or a name is stored in the field key of its record.
func asRecords(value any, key string) []record {
	var all []record
	switch value := value.(type) {
	case string:
		all = append(all, record{key: value})
	case []any:
		for _, item := range value {
			if table := asRecord(item); len(table) > 0 {
				all = append(all, table)
			} else {
				all = append(all, asRecords(item, key)...)
			}
		}
	case map[string]any:
		if asText(value[key]) != "" {
			return []record{value}
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			named := record{key: name}
			// A Lua list with holes arrives as a table by number.
			if _, err := strconv.Atoi(name); err == nil && asText(value[name]) != "" {
				named[key] = value[name]
			}
			maps.Copy(named, asRecord(value[name]))
			all = append(all, named)
		}
	}
	return all
}

// sortedNames returns the sorted names of variables or headers, from tables of them
// or from lists, whose items may be NAME=VALUE or NAME: VALUE.
func sortedNames(values ...any) []string {
	all := []string{}
	for _, value := range values {
		if table := asRecord(value); table != nil {
			all = slices.AppendSeq(all, maps.Keys(table))
			continue
		}
		for _, item := range asRecords(value, "name") {
			name := item.text("name")
			if end := strings.IndexAny(name, "=: "); end >= 0 {
				name = name[:end]
			}
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// mapSlice converts the items of a list, and never returns nil.
func mapSlice[In, Out any](list []In, convert func(In) Out) []Out {
	all := make([]Out, len(list))
	for i, item := range list {
		all[i] = convert(item)
	}
	return all
}
