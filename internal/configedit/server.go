package configedit

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Server is what to write about an MCP server. A zero field is left as it is.
type Server struct {
	// Command is the program and all its arguments. It and URL replace each other.
	Command []string `json:"command"`
	URL     string   `json:"url"`
	// Env and Headers are merged into those that are there. A nil value takes one out.
	Env     map[string]*string `json:"env"`
	Headers map[string]*string `json:"headers"`
	Enabled *bool              `json:"enabled"`
}

func (s Server) check() error {
	texts := slices.Clone(s.Command)
	for _, pairs := range []map[string]*string{s.Env, s.Headers} {
		for name, value := range pairs {
			if !isName(name) || strings.ContainsAny(name, " =") {
				return refuse("the name of a variable or header must be one word")
			}
			texts = append(texts, *cmp.Or(value, &name))
		}
	}
	for name, value := range s.Headers {
		if value != nil && strings.ContainsAny(*value, "\r\n") {
			return refuse("the header %s must be one line", name)
		}
	}
	switch {
	case !utf8.ValidString(strings.Join(append(texts, s.URL), " ")):
		return refuse("a server's settings must be UTF-8 text")
	case len(s.Command) > 0 && s.URL != "":
		return refuse("a server has a command or a URL, not both")
	case len(s.Command) > 0 && isBlank(s.Command[0]):
		return refuse("the command is empty")
	case s.URL != "" && !strings.ContainsAny(s.URL, "${"): // agents expand ${VAR} or {env:VAR}
		if parsed, err := url.Parse(s.URL); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return refuse("the URL must start with http:// or https:// and name a host")
		}
	}
	return nil
}

func isName(name string) bool {
	return !isBlank(name) && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// write changes the server at a path, field by field.
func (in dialect) write(d *document, path []string, s Server) error {
	if len(s.Command) > 0 {
		in.writeCommand(d, path, s.Command)
	} else if s.URL != "" {
		in.writeURL(d, path, s.URL)
	}
	if !isServer(d.get(path...)) && len(s.Env)+len(s.Headers) > 0 {
		return refuse("the server has neither a command nor a URL; give it one")
	}
	if local := d.get(under(path, "command")...) != nil; local && len(s.Headers) > 0 {
		return refuse("a server that is a command takes no headers")
	} else if !local && len(s.Env) > 0 {
		return refuse("a server at a URL takes no environment variables")
	}
	merge(d, under(path, in.env), s.Env)
	merge(d, under(path, in.headers), s.Headers)
	if s.Enabled != nil && !in.enable(d, path, *s.Enabled) {
		return refuse("this file cannot enable or disable the server; %s", in.elsewhere)
	}
	return nil
}

// become gives a server its type, and returns a function that drops the keys of the
// other kind. That comes last, so that the server is never without a key.
func become(d *document, path []string, kind string, others ...string) func() {
	if kind != "" {
		d.set(under(path, "type"), kind)
	} else {
		others = append(others, "type")
	}
	return func() {
		for _, key := range others {
			d.remove(under(path, key))
		}
	}
}

func (in dialect) writeCommand(d *document, path, command []string) {
	if d.get(under(path, "command")...) == nil {
		defer become(d, path, in.local, under(in.remoteOnly, "url", "httpUrl", in.headers)...)()
	}
	var words []any
	for _, word := range command {
		words = append(words, word)
	}
	if in.oneList {
		d.set(under(path, "command"), words)
		return
	}
	d.set(under(path, "command"), words[0])
	if len(words) > 1 || d.get(under(path, "args")...) != nil {
		d.set(under(path, "args"), words[1:])
	}
}

func (in dialect) writeURL(d *document, path []string, address string) {
	// The key that is there may say how to connect, as `type` does.
	for _, key := range []string{"httpUrl", "url"} {
		if d.get(under(path, key)...) != nil {
			d.set(under(path, key), address)
			return
		}
	}
	defer become(d, path, in.remote, under(in.localOnly, "command", "args", in.env)...)()
	d.set(under(path, in.url), address)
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
