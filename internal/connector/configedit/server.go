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

func (s Server) check() error {
	texts := []string{s.URL}
	for _, pairs := range []map[string]*string{s.Env, s.Headers} {
		for name, value := range pairs {
			if !isName(name) || strings.ContainsAny(name, " =") {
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

func isName(name string) bool {
	return !splice.IsBlank(name) && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (p place) isLocal() bool { return p.get("command") != nil }

// ownToItsKind names what a server has that one of the other kind cannot, beside its
// command or URL.
func (p place) ownToItsKind() (names []string) {
	keys := under(p.file.dialect.remoteOnly, p.file.dialect.headers)
	if p.isLocal() {
		keys = under(p.file.dialect.localOnly, p.file.dialect.env)
	}
	for _, field := range slices.Sorted(maps.Keys(p.fields())) {
		if key, _, _ := strings.Cut(field, "."); slices.Contains(keys, key) {
			names = append(names, field)
		}
	}
	return names
}

// write changes the server, field by field. words is its whole command, or nil.
func (p place) write(s Server, words []any) error {
	if words != nil {
		p.writeCommand(words)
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
	merge(p.document, under(p.path, p.file.dialect.env), s.Env)
	merge(p.document, under(p.path, p.file.dialect.headers), s.Headers)
	return nil
}

// become gives a server its type, and returns a function that drops the keys of the
// other kind. That comes last, so that the server is never without a key.
func (p place) become(kind string, others ...string) func() {
	if kind != "" {
		p.document.set(under(p.path, "type"), kind)
	} else {
		others = append(others, "type")
	}
	return func() {
		for _, key := range others {
			p.document.remove(under(p.path, key))
		}
	}
}

func (p place) writeCommand(words []any) {
	in := p.file.dialect
	if !p.isLocal() {
		defer p.become(in.local, slices.Concat(in.remoteOnly, urlKeys, []string{in.headers})...)()
	}
	if _, isList := p.get("command").([]any); isList || in.oneList {
		p.document.set(under(p.path, "command"), words)
		return
	}
	p.document.set(under(p.path, "command"), words[0])
	if !reflect.DeepEqual(p.words(), words) {
		p.document.set(under(p.path, "args"), words[1:])
	}
}

func (p place) writeURL(address string) {
	// The key that is there may say how to connect, as `type` does.
	for _, key := range urlKeys {
		if p.get(key) != nil {
			p.document.set(under(p.path, key), address)
			return
		}
	}
	in := p.file.dialect
	defer p.become(in.remote, under(in.localOnly, "command", "args", in.env)...)()
	p.document.set(under(p.path, in.url), address)
}

func merge(d *document, path []string, pairs map[string]*string) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if value := pairs[name]; value != nil {
			d.set(under(path, name), *value)
		} else {
			d.remove(under(path, name))
		}
	}
}
