package config

import "strings"

// valueSchema describes a type of value, for the JSON Schema.
type valueSchema struct {
	// isNested marks a list or a mapping, which no CRUX_* variable can override.
	isNested bool
	// build returns the JSON Schema for the value of the key with this name. It is a
	// function so that only `crux schema` pays for it.
	build func(w *schemaWriter, name string) schema
}

// scalarTypes includes numbers and booleans, since a string key accepts them as they are spelled.
func scalarTypes() []string { return []string{"string", "number", "boolean"} }

// patternSchema is a string that matches a pattern. Editors show advice in place of the pattern.
func patternSchema(pattern, advice string) schema {
	return schema{"type": "string", "pattern": pattern, "patternErrorMessage": advice}
}

// scalarSchema describes a single value.
func scalarSchema(build func() schema) valueSchema {
	return valueSchema{build: func(*schemaWriter, string) schema { return build() }}
}

var (
	stringSchema = scalarSchema(func() schema { return schema{"type": scalarTypes()} })
	// nullableStringSchema is for an item of a list or a mapping that may be ~ or null.
	nullableStringSchema = scalarSchema(func() schema { return orNull(schema{"type": scalarTypes()}) })

	boolSchema = scalarSchema(func() schema {
		words := patternSchema(anyCasePattern("true", "false", "yes", "no", "on", "off", "0", "1"), "Write true or false.")
		return anyOf(schema{"type": "boolean"}, words, schema{"type": "integer", "minimum": 0, "maximum": 1})
	})
	durationSchema = scalarSchema(func() schema {
		const pattern = `^[ +]*(0 *|([0-9. ]+([nNuUµμmM]?[sS]|[mMhH]) *)+)$`
		return anyOf(patternSchema(pattern, "Write a duration like 25ms, 90s or 1h30m."), schema{"const": 0})
	})
	ageSchema = scalarSchema(func() schema {
		return patternSchema(`^[ +]*[0-9][0-9._eE]* *[hHdD] *$|`+anyCasePattern("forever"), "Write an age like 12h or 90d, or forever.")
	})
	amountSchema = scalarSchema(func() schema {
		text := patternSchema(`^\$?[ +]*[0-9._eE]*[kKmM]? *$`, "Write a number like 2.50, 500k or 2M.")
		return anyOf(schema{"type": "number", "minimum": 0}, text)
	})
	sizeSchema = scalarSchema(func() schema {
		text := patternSchema(`^[ +]*[0-9._eE]+ *[kKmMgG]?[iIbB]* *$`, "Write a size like 200MB.")
		return anyOf(text, schema{"type": "number", "minimum": minSize})
	})
	// wordSchema is a single word that stands for a list of one.
	wordSchema = scalarSchema(func() schema {
		s := patternSchema(`^[^ \t\n,]+$`, "Write a list like [one, two].")
		s["type"] = scalarTypes()
		return s
	})

	// wordListSchema is a list or a single word, and commandListSchema is a list or any single string.
	wordListSchema    = eitherSchema(listSchema(nullableStringSchema), wordSchema)
	commandListSchema = eitherSchema(listSchema(nullableStringSchema), stringSchema)
)

func intSchema(minimum, maximum int) valueSchema {
	return scalarSchema(func() schema {
		text := patternSchema(`^[ +]*[0-9_]+ *$`, "Write a whole number.")
		return anyOf(schema{"type": "integer", "minimum": minimum, "maximum": maximum}, text)
	})
}

// enumSchema lists the choices for editors to offer, and accepts them in any letter case.
func enumSchema[T ~string](choices []T) valueSchema {
	return scalarSchema(func() schema {
		var words []string
		for _, choice := range choices {
			words = append(words, string(choice))
		}
		return anyOf(schema{"enum": words}, patternSchema(anyCasePattern(words...), "Write one of: "+strings.Join(words, ", ")+"."))
	})
}

func listSchema(item valueSchema) valueSchema {
	return valueSchema{isNested: true, build: func(w *schemaWriter, name string) schema {
		return schema{"type": "array", "items": item.build(w, name)}
	}}
}

// mapSchema is a mapping whose keys the user chooses.
func mapSchema(member valueSchema) valueSchema {
	return valueSchema{isNested: true, build: func(w *schemaWriter, name string) schema {
		return schema{"type": "object", "additionalProperties": member.build(w, name)}
	}}
}

// sectionSchema is a mapping whose keys are listed by a function in keys.go.
func sectionSchema[T any](keys func(*T) []key) valueSchema {
	return valueSchema{isNested: true, build: func(w *schemaWriter, name string) schema {
		return w.section(name, keys(new(T)))
	}}
}

// eitherSchema is a value that has a full form and a short one.
func eitherSchema(full, short valueSchema) valueSchema {
	return valueSchema{isNested: full.isNested, build: func(w *schemaWriter, name string) schema {
		return anyOf(full.build(w, name), short.build(w, name))
	}}
}
