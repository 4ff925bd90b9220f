package configedit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Revision is a snapshot of a server, with a digest of each field. It reveals no name or value.
type Revision map[string]string

// fieldDigests returns the digests of a server's values, by names such as args and env.TOKEN.
func (loc location) fieldDigests() map[string]string {
	digests := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		inner, isTable := value.(table)
		for key, value := range inner {
			add(strings.TrimPrefix(name+"."+dottedKey([]string{key}), "."), value)
		}
		if !isTable && value != nil {
			digests[name] = digest(fmt.Sprintf("%#v", value))
		}
	}
	add("", loc.get())
	if argv, isList := loc.get("command").([]any); isList && len(argv) > 0 {
		add("command", argv[0])
		add("args", argv[1:])
	}
	return digests
}

// revisionKey returns the key of one of this server's fields in a Revision. The field "" stands for the server itself.
func (loc location) revisionKey(field string) string {
	return digest(fmt.Sprintf("%q %q %q", loc.file.path, loc.path, field))
}

func (loc location) revision() Revision {
	r := Revision{loc.revisionKey(""): "there"}
	for field, value := range loc.fieldDigests() {
		r[loc.revisionKey(field)] = value
	}
	return r
}

// check refuses an edit that overwrites a field which has changed since the user saw it.
// before is the fields as they were read from the file. A nil Revision allows any edit.
func (seen Revision) check(loc location, before map[string]string) error {
	if seen == nil {
		return nil
	}
	if seen[loc.revisionKey("")] == "" {
		return loc.conflictError("the server")
	}
	after := loc.fieldDigests()
	union := maps.Clone(before)
	maps.Copy(union, after)
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(union)), func(field string) bool {
		return before[field] == after[field] || before[field] == seen[loc.revisionKey(field)]
	})
	if len(stale) > 0 {
		return loc.conflictError(strings.Join(stale, " and "))
	}
	return nil
}

func (loc location) conflictError(what string) error {
	return fmt.Errorf("nothing was saved, since %q has changed meanwhile (%s) in %s", loc.name(), what, loc)
}
