package config

import "strings"

// form is what a key's value looks like, for Schema. The zero form is any single value.
type form struct {
	// nested marks a list or a mapping, which no variable can replace.
	nested bool
	// schema is a function, so that only `crux schema` pays for building one.
	schema func(*schemaWriter) schema
}

// anyText includes what YAML takes for a number or a switch, since values keep their spelling.
func anyText() schema { return schema{"type": []string{"string", "number", "boolean"}} }

// matching is text with a pattern. Editors show advice in place of the pattern.
func matching(pattern, advice string) schema {
	return schema{"type": "string", "pattern": pattern, "patternErrorMessage": advice}
}

var (
	aFlag = form{schema: func(*schemaWriter) schema {
		words := matching(anyCase("true", "false", "yes", "no", "on", "off", "0", "1"), "Write true or false.")
		return anyOf(schema{"type": "boolean"}, words, schema{"type": "integer", "minimum": 0, "maximum": 1})
	}}
	aDuration = form{schema: func(*schemaWriter) schema {
		const pattern = `^[ +]*(0 *|([0-9. ]+([nNuUµμmM]?[sS]|[mMhH]) *)+)$`
		return anyOf(matching(pattern, "Write a duration like 25ms, 90s or 1h30m."), schema{"const": 0})
	}}
	anAge = form{schema: func(*schemaWriter) schema {
		return matching(`^[ +]*[0-9][0-9._eE]* *[hHdD] *$|`+anyCase("forever"), "Write an age like 12h or 90d, or forever.")
	}}
	anAmount = form{schema: func(*schemaWriter) schema {
		return anyOf(schema{"type": "number", "minimum": 0}, matching(`^\$?[ +]*[0-9._eE]*[kKmM]? *$`, "Write a number like 2.50, 500k or 2M."))
	}}
	aSize = form{schema: func(*schemaWriter) schema {
		return anyOf(matching(`^[ +]*[0-9._eE]+ *[kKmMgG]?[iIbB]* *$`, "Write a size like 200MB."), schema{"type": "number", "minimum": leastSize})
	}}
	// aWord may stand for a list of one.
	aWord = form{schema: func(*schemaWriter) schema {
		s := matching(`^[^ \t\n,]+$`, "Write a list like [one, two].")
		s["type"] = anyText()["type"]
		return s
	}}
	// aText is the zero form, spelled out for use inside another.
	aText = form{schema: func(*schemaWriter) schema { return anyText() }}
	// aTextOrNull is an item that may be ~ or null.
	aTextOrNull = form{schema: func(*schemaWriter) schema { return orNull(anyText()) }}

	someWords = either(listOf(aTextOrNull), aWord)
	someLines = either(listOf(aTextOrNull), aText)
	aBudget   = either(section("budget", budgetKeys), anAmount)
)

func aCount(least, most int) form {
	return form{schema: func(*schemaWriter) schema {
		return anyOf(schema{"type": "integer", "minimum": least, "maximum": most}, matching(`^[ +]*[0-9_]+ *$`, "Write a whole number."))
	}}
}

// aChoice lists its words for editors to offer, and takes them in any letter case.
func aChoice[T ~string](choices []T) form {
	return form{schema: func(*schemaWriter) schema {
		var words []string
		for _, choice := range choices {
			words = append(words, string(choice))
		}
		return anyOf(schema{"enum": words}, matching(anyCase(words...), "Write one of: "+strings.Join(words, ", ")+"."))
	}}
}

func listOf(item form) form {
	return form{nested: true, schema: func(w *schemaWriter) schema { return schema{"type": "array", "items": item.schema(w)} }}
}

// namesOf is a mapping whose keys are the user's own words.
func namesOf(member form) form {
	return form{nested: true, schema: func(w *schemaWriter) schema {
		return schema{"type": "object", "additionalProperties": member.schema(w)}
	}}
}

func either(usual, other form) form {
	return form{nested: usual.nested, schema: func(w *schemaWriter) schema { return anyOf(usual.schema(w), other.schema(w)) }}
}
