package config

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
)

// schema is a JSON Schema, or a part of one.
type schema = map[string]any

// Schema returns the JSON Schema of the team file, for editors. It accepts everything that
// Load accepts, but cannot detect a mistake that involves two keys. The descriptions come
// from the tables in manual, which is the text of docs/configuration.md.
func Schema(manual string) map[string]any {
	w := newSchemaWriter(manual)
	root := w.section("", topLevelKeys(&Config{}))
	root["patternProperties"].(schema)["^[xX]-"] = true
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "crux team file"
	root["definitions"] = w.definitions
	return root
}

// schemaWriter collects the schema of each key. Its maps are keyed by keyID.
type schemaWriter struct {
	descriptions map[string]string
	definitions  schema
	// sections holds the keys of each section that was written, by its name. The tests
	// use it to check every key.
	sections map[string][]key
}

func newSchemaWriter(manual string) *schemaWriter {
	return &schemaWriter{descriptions: keyDescriptions(manual), definitions: schema{}, sections: map[string][]key{}}
}

// keyID returns SECTION.KEY, or only KEY at the top level.
func keyID(section, name string) string { return strings.TrimPrefix(section+"."+name, ".") }

// section returns the schema of a section. name is its key, and also its heading in the manual.
func (w *schemaWriter) section(name string, keys []key) schema {
	w.sections[name] = keys
	properties := schema{}
	anyCaseProperties := schema{}
	var required []schema
	for _, k := range keys {
		id := keyID(name, k.name)
		w.definitions[id] = w.definition(k, w.descriptions[id])
		spellings := anyCasePattern(k.name, k.alias)
		properties[k.name] = schema{"$ref": "#/definitions/" + id}
		anyCaseProperties[spellings] = properties[k.name]
		if k.required != "" {
			// This is how JSON Schema says "some key matches the pattern".
			inAnyCase := schema{"not": schema{"propertyNames": schema{"not": schema{"pattern": spellings}}}}
			required = append(required, anyOf(schema{"required": []string{k.name}}, inAnyCase))
		}
	}
	s := schema{"type": "object", "properties": properties, "patternProperties": anyCaseProperties, "additionalProperties": false}
	if required == nil {
		return orNull(s)
	}
	s["allOf"] = required
	return s
}

func (w *schemaWriter) definition(k key, description string) schema {
	s := k.bind.schema.build(w, k.name)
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

// orNull returns a copy of s that also accepts an empty value.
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

// anyCasePattern returns a pattern that matches any of the words in any letter case, since
// JSON Schema has no flag for that.
func anyCasePattern(words ...string) string {
	var patterns []string
	for _, word := range words {
		var pattern strings.Builder
		for _, letter := range word {
			upper := strings.ToUpper(string(letter))
			if upper != string(letter) {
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

// keyDescriptions returns the last cell of each row of the manual's tables, without its links.
func keyDescriptions(manual string) map[string]string {
	row := regexp.MustCompile("^\\| \\[?`(\\w+)`.*\\| (.+) \\|$")
	link := regexp.MustCompile(`\[([^]]+)]\([^)]+\)`)
	descriptions := map[string]string{}
	section := ""
	for line := range strings.Lines(manual) {
		line = strings.TrimSpace(line)
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			section = strings.Trim(heading, "`")
		} else if cells := row.FindStringSubmatch(line); cells != nil {
			descriptions[keyID(section, cells[1])] = link.ReplaceAllString(cells[2], "$1")
		}
	}
	return descriptions
}
