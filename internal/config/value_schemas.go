package config

import "strings"

// valueSchema is what a key's value looks like, for Schema. The zero form is any single value.
type valueSchema struct {
	// isNested marks a list or a mapping, which no variable can replace.
	isNested bool
	// build is a function, so that only `crux schema` pays for building one.
	build func(*schemaWriter) schema
}

// scalarSchema includes what YAML takes for a number or a switch, since values keep their spelling.
func scalarSchema() schema { return schema{"type": []string{"string", "number", "boolean"}} }

// patternSchema is text with a pattern. Editors show advice in place of the pattern.
func patternSchema(pattern, advice string) schema {
	return schema{"type": "string", "pattern": pattern, "patternErrorMessage": advice}
}

var (
	boolSchema = valueSchema{build: func(*schemaWriter) schema {
		words := patternSchema(anyCasePattern("true", "false", "yes", "no", "on", "off", "0", "1"), "Write true or false.")
		return anyOf(schema{"type": "boolean"}, words, schema{"type": "integer", "minimum": 0, "maximum": 1})
	}}
	durationSchema = valueSchema{build: func(*schemaWriter) schema {
		const pattern = `^[ +]*(0 *|([0-9. ]+([nNuUµμmM]?[sS]|[mMhH]) *)+)$`
		return anyOf(patternSchema(pattern, "Write a duration like 25ms, 90s or 1h30m."), schema{"const": 0})
	}}
	ageSchema = valueSchema{build: func(*schemaWriter) schema {
		return patternSchema(`^[ +]*[0-9][0-9._eE]* *[hHdD] *$|`+anyCasePattern("forever"), "Write an age like 12h or 90d, or forever.")
	}}
	amountSchema = valueSchema{build: func(*schemaWriter) schema {
		return anyOf(schema{"type": "number", "minimum": 0}, patternSchema(`^\$?[ +]*[0-9._eE]*[kKmM]? *$`, "Write a number like 2.50, 500k or 2M."))
	}}
	sizeSchema = valueSchema{build: func(*schemaWriter) schema {
		return anyOf(patternSchema(`^[ +]*[0-9._eE]+ *[kKmMgG]?[iIbB]* *$`, "Write a size like 200MB."), schema{"type": "number", "minimum": minSize})
	}}
	// wordSchema may stand for a list of one.
	wordSchema = valueSchema{build: func(*schemaWriter) schema {
		s := patternSchema(`^[^ \t\n,]+$`, "Write a list like [one, two].")
		s["type"] = scalarSchema()["type"]
		return s
	}}
	// stringSchema is the zero form, spelled out for use inside another.
	stringSchema = valueSchema{build: func(*schemaWriter) schema { return scalarSchema() }}
	// nullableStringSchema is an item that may be ~ or null.
	nullableStringSchema = valueSchema{build: func(*schemaWriter) schema { return orNull(scalarSchema()) }}

	wordListSchema    = eitherSchema(listSchema(nullableStringSchema), wordSchema)
	commandListSchema = eitherSchema(listSchema(nullableStringSchema), stringSchema)
	budgetSchema      = eitherSchema(sectionSchema("budget", budgetKeys), amountSchema)
)

func intSchema(least, most int) valueSchema {
	return valueSchema{build: func(*schemaWriter) schema {
		return anyOf(schema{"type": "integer", "minimum": least, "maximum": most}, patternSchema(`^[ +]*[0-9_]+ *$`, "Write a whole number."))
	}}
}

// enumSchema lists its words for editors to offer, and takes them in any letter case.
func enumSchema[T ~string](choices []T) valueSchema {
	return valueSchema{build: func(*schemaWriter) schema {
		var words []string
		for _, choice := range choices {
			words = append(words, string(choice))
		}
		return anyOf(schema{"enum": words}, patternSchema(anyCasePattern(words...), "Write one of: "+strings.Join(words, ", ")+"."))
	}}
}

func listSchema(item valueSchema) valueSchema {
	return valueSchema{isNested: true, build: func(w *schemaWriter) schema { return schema{"type": "array", "items": item.build(w)} }}
}

// mapSchema is a mapping whose keys are the user's own words.
func mapSchema(member valueSchema) valueSchema {
	return valueSchema{isNested: true, build: func(w *schemaWriter) schema {
		return schema{"type": "object", "additionalProperties": member.build(w)}
	}}
}

func eitherSchema(usual, other valueSchema) valueSchema {
	return valueSchema{isNested: usual.isNested, build: func(w *schemaWriter) schema { return anyOf(usual.build(w), other.build(w)) }}
}
