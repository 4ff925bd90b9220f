package config

import (
	"time"

	"crux/pkg/types"
)

// binding connects a key to the field that receives its value. The functions below make
// one for each type of value, much as flag.DurationVar does for a flag. If a key has no
// value and no default, they leave its field at the zero value.
type binding struct {
	// schema describes the value to editors, in `crux schema`.
	schema valueSchema
	// read validates the value and stores it. It is called for a missing key too, with a null value.
	read func(d *decoder, v value)
}

// stringVar binds any text.
func stringVar(field *string) binding { return customVar(field, stringSchema, (*decoder).readString) }

// lineVar binds text that fits on one line of a terminal, such as a name.
func lineVar(field *string) binding { return customVar(field, stringSchema, (*decoder).readLine) }

// patternVar binds a regular expression.
func patternVar(field *string) binding { return customVar(field, stringSchema, (*decoder).readPattern) }

// pathVar binds a path, which it makes absolute.
func pathVar(field *string) binding { return customVar(field, stringSchema, (*decoder).readPath) }

// programVar binds a program's path, or a name to look up in PATH.
func programVar(field *string) binding { return customVar(field, stringSchema, (*decoder).readProgram) }

// shellCommandVar binds a command line for a shell.
func shellCommandVar(field *string) binding {
	return customVar(field, stringSchema, (*decoder).readShellCommand)
}

// selectorVar binds a CSS selector.
func selectorVar(field *string) binding {
	return customVar(field, stringSchema, (*decoder).readSelector)
}

// wordsVar binds a list of strings. A single word counts as a list of one.
func wordsVar(field *[]string) binding { return customVar(field, wordListSchema, (*decoder).readWords) }

// globsVar binds a list of file patterns, which may also be one string with commas.
func globsVar(field *[]string) binding {
	return customVar(field, commandListSchema, (*decoder).readGlobs)
}

// boolVar binds true or false.
func boolVar(field *bool) binding { return nonNullVar(field, boolSchema, (*decoder).readBool) }

// negatedBoolVar binds true or false to a field that holds the opposite.
func negatedBoolVar(field *bool) binding {
	return nonNullVar(field, boolSchema, func(d *decoder, v value) bool { return !d.readBool(v) })
}

// boolPointerVar binds true or false to a field that is nil if the key is missing.
func boolPointerVar(field **bool) binding {
	return nonNullVar(field, boolSchema, func(d *decoder, v value) *bool { return new(d.readBool(v)) })
}

// intVar binds a whole number from minimum to maximum.
func intVar(field *int, minimum, maximum int) binding {
	return nonNullVar(field, intSchema(minimum, maximum), func(d *decoder, v value) int {
		return d.readInt(v, minimum, maximum)
	})
}

// durationVar binds a duration such as 90s or 1h30m.
func durationVar(field *time.Duration, minimum time.Duration) binding {
	return nonNullVar(field, durationSchema, func(d *decoder, v value) time.Duration { return d.readDuration(v, minimum) })
}

// secondsVar binds a duration to a field that holds seconds.
func secondsVar(field *float64, minimum time.Duration) binding {
	return nonNullVar(field, durationSchema, func(d *decoder, v value) float64 { return d.readDuration(v, minimum).Seconds() })
}

// ageVar binds an age such as 12h, 90d or forever.
func ageVar(field *time.Duration) binding { return nonNullVar(field, ageSchema, (*decoder).readAge) }

// sizeVar binds a number of bytes such as 200MB.
func sizeVar(field *int64) binding { return nonNullVar(field, sizeSchema, (*decoder).readSize) }

// enumVar binds one of a fixed set of words.
func enumVar[T ~string](field *T, choices []T) binding {
	return nonNullVar(field, enumSchema(choices), func(d *decoder, v value) T { return readEnum(d, v, choices) })
}

// enumBoolVar binds one of two words to a boolean field.
func enumBoolVar(field *bool, whenFalse, whenTrue string) binding {
	choices := []string{whenFalse, whenTrue}
	return nonNullVar(field, enumSchema(choices), func(d *decoder, v value) bool { return readEnum(d, v, choices) == whenTrue })
}

// budgetVar binds a budget, written as a section or as a single amount.
func budgetVar(field *types.Budget) binding {
	return customVar(field, eitherSchema(sectionSchema(budgetKeys), amountSchema), (*decoder).readBudget)
}

// sectionVar binds a section whose keys are listed by a function in keys.go.
func sectionVar[T any](section *T, keys func(*T) []key) binding {
	return funcVar(sectionSchema(keys), func(d *decoder, v value) { d.decodeSection(v, keys(section)) })
}

// customVar binds a key that needs its own validation. read also gets a null value, and
// reports a bad one with d.fail.
func customVar[T any](field *T, schema valueSchema, read func(*decoder, value) T) binding {
	return funcVar(schema, func(d *decoder, v value) { *field = read(d, v) })
}

// nonNullVar is like customVar, but does not call read for a null value.
func nonNullVar[T any](field *T, schema valueSchema, read func(*decoder, value) T) binding {
	return funcVar(schema, func(d *decoder, v value) {
		if !v.isNull() {
			*field = read(d, v)
		}
	})
}

// funcVar binds a key whose read function stores the value itself, for example in several fields.
func funcVar(schema valueSchema, read func(*decoder, value)) binding {
	return binding{schema: schema, read: read}
}
