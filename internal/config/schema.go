package config

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
)

// schema is a JSON Schema, or a part of one.
type schema = map[string]any

// Schema returns the JSON Schema of the team file, for editors. It accepts all that
// Load does, and cannot see faults that take two keys to make. The descriptions come
// from the tables in manual, which is docs/configuration.md.
func Schema(manual string) map[string]any {
	w := &schemaWriter{descriptions: keyDescriptions(manual), definitions: schema{}}
	root := sectionSchema("", topLevelKeys).build(w)
	root["patternProperties"].(schema)["^[xX]-"] = true
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "crux team file"
	root["definitions"] = w.definitions
	return root
}

// schemaWriter holds each key's description and schema, by SECTION.KEY.
type schemaWriter struct {
	descriptions map[string]string
	definitions  schema
}

// sectionSchema is the form of a table of keys. name is its heading in the manual.
func sectionSchema[T any](name string, keys []key[T]) valueSchema {
	return valueSchema{isNested: true, build: func(w *schemaWriter) schema {
		properties, otherCases := schema{}, schema{}
		var required []schema
		for _, k := range keys {
			id := strings.TrimPrefix(name+"."+k.name, ".")
			w.definitions[id] = k.schema(w, w.descriptions[id])
			spellings := anyCasePattern(k.name, k.alias)
			properties[k.name] = schema{"$ref": "#/definitions/" + id}
			otherCases[spellings] = properties[k.name]
			if k.required != "" {
				inOtherCase := schema{"not": schema{"propertyNames": schema{"not": schema{"pattern": spellings}}}}
				required = append(required, anyOf(schema{"required": []string{k.name}}, inOtherCase))
			}
		}
		s := schema{"type": "object", "properties": properties, "patternProperties": otherCases, "additionalProperties": false}
		if required == nil {
			return orNull(s)
		}
		s["allOf"] = required
		return s
	}}
}

func (k key[T]) schema(w *schemaWriter, description string) schema {
	s := scalarSchema()
	if k.holds.build != nil {
		s = k.holds.build(w)
	}
	if k.required == "" {
		s = orNull(s)
	}
	s["description"] = description
	if n, err := strconv.Atoi(k.defaultValue); err == nil {
		s["default"] = n
	} else if on, err := strconv.ParseBool(k.defaultValue); err == nil {
		s["default"] = on
	} else if k.defaultValue != "" {
		s["default"] = k.defaultValue
	}
	return s
}

// orNull lets a value be left empty.
func orNull(s schema) schema {
	s = maps.Clone(s)
	switch types := s["type"].(type) {
	case string:
		s["type"] = []string{types, "null"}
	case []string:
		if types[len(types)-1] != "null" {
			s["type"] = append(types, "null")
		}
	default:
		s["anyOf"] = append(s["anyOf"].([]schema), schema{"type": "null"})
	}
	return s
}

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

// anyCasePattern returns a pattern for each of some words. JSON Schema has no flag for letter case.
func anyCasePattern(words ...string) string {
	var patterns []string
	for _, word := range words {
		var pattern strings.Builder
		for _, letter := range word {
			if upper := strings.ToUpper(string(letter)); upper != string(letter) {
				pattern.WriteString("[" + string(letter) + upper + "]")
			} else {
				pattern.WriteRune(letter)
			}
		}
		if word != "" {
			patterns = append(patterns, pattern.String())
		}
	}
	return "^ *(" + strings.Join(patterns, "|") + ") *$"
}

// keyDescriptions reads the last cell of each row of the manual's tables, without its links.
func keyDescriptions(manual string) map[string]string {
	row := regexp.MustCompile("^\\| \\[?`(\\w+)`.*\\| (.+) \\|$")
	link := regexp.MustCompile(`\[([^]]+)]\([^)]+\)`)
	descriptions := map[string]string{}
	prefix := ""
	for line := range strings.Lines(manual) {
		line = strings.TrimSpace(line)
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			prefix = strings.Trim(heading, "`") + "."
		} else if cells := row.FindStringSubmatch(line); cells != nil {
			descriptions[prefix+cells[1]] = link.ReplaceAllString(cells[2], "$1")
		}
	}
	return descriptions
}
