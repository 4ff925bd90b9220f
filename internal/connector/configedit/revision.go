package configedit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Revision is a server at one moment, as a digest of each field. It shows no name or value.
type Revision map[string]string

// fieldDigests returns the digests of a server's values, by names such as args and env.TOKEN.
func (p location) fieldDigests() map[string]string {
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
	add("", p.get())
	if argv, isList := p.get("command").([]any); isList && len(argv) > 0 {
		add("command", argv[0])
		add("args", argv[1:])
	}
	return digests
}

// revisionKey stands for a field of this one server in a Revision, and with "" for the server itself.
func (p location) revisionKey(field string) string {
	return digest(fmt.Sprintf("%q %q %q", p.file.path, p.path, field))
}

func (p location) revision() Revision {
	r := Revision{p.revisionKey(""): "there"}
	for field, value := range p.fieldDigests() {
		r[p.revisionKey(field)] = value
	}
	return r
}

// check refuses an edit that has changed a field which was no longer as the person saw
// it. before is the fields as they were read from the file. A nil Revision allows all.
func (seen Revision) check(p location, before map[string]string) error {
	if seen == nil {
		return nil
	}
	if seen[p.revisionKey("")] == "" {
		return p.conflictError("the server")
	}
	after := p.fieldDigests()
	either := maps.Clone(before)
	maps.Copy(either, after)
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(field string) bool {
		return before[field] == after[field] || before[field] == seen[p.revisionKey(field)]
	})
	if len(stale) > 0 {
		return p.conflictError(strings.Join(stale, " and "))
	}
	return nil
}

func (p location) conflictError(what string) error {
	return fmt.Errorf("nothing was saved, since %q has changed meanwhile (%s) in %s", p.name(), what, p)
}
