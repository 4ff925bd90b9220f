package configedit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Revision is a server at one moment, as a digest of each field. It shows no name or value.
type Revision map[string]string

// fields returns the digests of a server's values, by names such as args and env.TOKEN.
func (p place) fields() map[string]string {
	digests := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		inner, isTable := value.(table)
		for key, value := range inner {
			add(strings.TrimPrefix(name+"."+dotted([]string{key}), "."), value)
		}
		if !isTable && value != nil {
			digests[name] = digest(fmt.Sprintf("%#v", value))
		}
	}
	add("", p.get())
	if words, isList := p.get("command").([]any); isList && len(words) > 0 {
		add("command", words[0])
		add("args", words[1:])
	}
	return digests
}

// key stands for a field of this one server in a Revision, and with "" for the server itself.
func (p place) key(field string) string {
	return digest(fmt.Sprintf("%q %q %q", p.file.path, p.path, field))
}

func (p place) revision() Revision {
	r := Revision{p.key(""): "there"}
	for field, value := range p.fields() {
		r[p.key(field)] = value
	}
	return r
}

// check refuses an edit that has changed a field which was no longer as the person saw
// it. before is the fields as they were read from the file. A nil Revision allows all.
func (seen Revision) check(p place, before map[string]string) error {
	if seen == nil {
		return nil
	}
	if seen[p.key("")] == "" {
		return p.conflict("the server")
	}
	after := p.fields()
	either := maps.Clone(before)
	maps.Copy(either, after)
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(field string) bool {
		return before[field] == after[field] || before[field] == seen[p.key(field)]
	})
	if len(stale) > 0 {
		return p.conflict(strings.Join(stale, " and "))
	}
	return nil
}

func (p place) conflict(what string) error {
	return fmt.Errorf("nothing was saved, since %q has changed meanwhile (%s) in %s", p.name(), what, p)
}
