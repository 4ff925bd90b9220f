package configedit

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crux/internal/fileutil/splice"
	"crux/pkg/types"
)

// Server is what to write about an MCP server. A zero field is left as it is.
type Server struct {
	// Command is the program and all its arguments. It and URL replace each other.
	Command []string `json:"command"`
	// Program and Args each replace their part of the command alone.
	Program string     `json:"program"`
	Args    []Argument `json:"args"`
	URL     string     `json:"url"`
	// Env and Headers are merged into those that are there. A nil value takes one out.
	Env     map[string]*string `json:"env"`
	Headers map[string]*string `json:"headers"`
	Enabled *bool              `json:"enabled"`
	// Drop agrees to lose what the other kind of server cannot have, such as its variables.
	Drop bool `json:"drop"`
}

func (s Server) hasCommand() bool { return len(s.Command) > 0 || s.Program != "" || s.Args != nil }

func (s Server) validate() error {
	texts := []string{s.URL}
	for _, pairs := range []map[string]*string{s.Env, s.Headers} {
		for name, value := range pairs {
			if !isValidName(name) || strings.ContainsAny(name, " =") {
				return types.Invalidf("the name of a variable or header must be one word")
			}
			texts = append(texts, *cmp.Or(value, &name))
		}
	}
	for name, value := range s.Headers {
		if value != nil && strings.ContainsAny(*value, "\r\n") {
			return types.Invalidf("the header %s must be one line", name)
		}
	}
	switch {
	case strings.Contains(strings.Join(texts, " "), Mask) || strings.HasSuffix(s.URL, Cut):
		return errMasked
	case !utf8.ValidString(strings.Join(slices.Concat(texts, s.Command, []string{s.Program}), " ")):
		return types.Invalidf("a server's settings must be UTF-8 text")
	case len(s.Command) > 0 && (s.Program != "" || s.Args != nil):
		return types.Invalidf("give the whole command or a part of it, not both")
	case s.hasCommand() && s.URL != "":
		return types.Invalidf("a server has a command or a URL, not both")
	case len(s.Command) > 0 && splice.IsBlank(s.Command[0]) || s.Program != "" && splice.IsBlank(s.Program):
		return types.Invalidf("the command is empty")
	case s.URL != "" && !strings.ContainsAny(s.URL, "${"): // agents expand ${VAR} or {env:VAR}
		if parsed, err := url.Parse(s.URL); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return types.Invalidf("the URL must start with http:// or https:// and name a host")
		}
	}
	return nil
}

func isValidName(name string) bool {
	return !splice.IsBlank(name) && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (p location) isLocal() bool { return p.get("command") != nil }

// kindSpecificFields names what a server has that one of the other kind cannot, beside its
// command or URL.
func (p location) kindSpecificFields() (names []string) {
	keys := appendKeys(p.file.dialect.remoteOnlyKeys, p.file.dialect.headersKey)
	if p.isLocal() {
		keys = appendKeys(p.file.dialect.localOnlyKeys, p.file.dialect.envKey)
	}
	for _, field := range slices.Sorted(maps.Keys(p.fieldDigests())) {
		if key, _, _ := strings.Cut(field, "."); slices.Contains(keys, key) {
			names = append(names, field)
		}
	}
	return names
}

// apply changes the server, field by field. words is its whole command, or nil.
func (p location) apply(s Server, argv []any) error {
	if argv != nil {
		p.writeCommand(argv)
	} else if s.URL != "" {
		p.writeURL(s.URL)
	}
	switch {
	case !isServer(p.get()) && len(s.Env)+len(s.Headers) > 0:
		return types.Invalidf("the server has neither a command nor a URL; give it one")
	case p.isLocal() && len(s.Headers) > 0:
		return types.Invalidf("a server that is a command takes no headers")
	case !p.isLocal() && len(s.Env) > 0:
		return types.Invalidf("a server at a URL takes no environment variables")
	}
	merge(p.document, appendKeys(p.path, p.file.dialect.envKey), s.Env)
	merge(p.document, appendKeys(p.path, p.file.dialect.headersKey), s.Headers)
	return nil
}

// become gives a server its type, and returns a function that drops the keys of the
// other kind. That comes last, so that the server is never without a key.
func (p location) become(kind string, others ...string) func() {
	if kind != "" {
		p.document.set(appendKeys(p.path, "type"), kind)
	} else {
		others = append(others, "type")
	}
	return func() {
		for _, key := range others {
			p.document.remove(appendKeys(p.path, key))
		}
	}
}

func (p location) writeCommand(argv []any) {
	in := p.file.dialect
	if !p.isLocal() {
		defer p.become(in.localType, slices.Concat(in.remoteOnlyKeys, urlKeys, []string{in.headersKey})...)()
	}
	if _, isList := p.get("command").([]any); isList || in.argsInCommand {
		p.document.set(appendKeys(p.path, "command"), argv)
		return
	}
	p.document.set(appendKeys(p.path, "command"), argv[0])
	if !reflect.DeepEqual(p.argv(), argv) {
		p.document.set(appendKeys(p.path, "args"), argv[1:])
	}
}

func (p location) writeURL(address string) {
	// The key that is there may say how to connect, as `type` does.
	for _, key := range urlKeys {
		if p.get(key) != nil {
			p.document.set(appendKeys(p.path, key), address)
			return
		}
	}
	in := p.file.dialect
	defer p.become(in.remoteType, appendKeys(in.localOnlyKeys, "command", "args", in.envKey)...)()
	p.document.set(appendKeys(p.path, in.urlKey), address)
}

func merge(d *document, path []string, pairs map[string]*string) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if value := pairs[name]; value != nil {
			d.set(appendKeys(path, name), *value)
		} else {
			d.remove(appendKeys(path, name))
		}
	}
}
