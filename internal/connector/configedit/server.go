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

// Server holds the fields to write to an MCP server. A zero field is left as it is.
type Server struct {
	// Command is the program and all its arguments. Setting it removes the URL, and the reverse.
	Command []string `json:"command"`
	// Program and Args each replace only their part of the command.
	Program string     `json:"program"`
	Args    []Argument `json:"args"`
	URL     string     `json:"url"`
	// Env and Headers are merged into the existing ones. A nil value removes an entry.
	Env     map[string]*string `json:"env"`
	Headers map[string]*string `json:"headers"`
	Enabled *bool              `json:"enabled"`
	// Drop allows a change between a command and a URL to delete the fields that no longer apply, such as variables.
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
	case s.URL != "" && !isValidURL(s.URL):
		return types.Invalidf("the URL must start with http:// or https:// and name a host")
	}
	return nil
}

func isValidURL(address string) bool {
	if strings.ContainsAny(address, "${") {
		return true // agents expand ${VAR} or {env:VAR}
	}
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

func isValidName(name string) bool {
	return !splice.IsBlank(name) && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (loc location) isLocal() bool { return loc.get("command") != nil }

// kindSpecificFields names the fields, apart from the command or URL, that a local server has
// and a remote one cannot have, or the reverse.
func (loc location) kindSpecificFields() (names []string) {
	keys := appendKeys(loc.file.dialect.remoteOnlyKeys, loc.file.dialect.headersKey)
	if loc.isLocal() {
		keys = appendKeys(loc.file.dialect.localOnlyKeys, loc.file.dialect.envKey)
	}
	for _, field := range slices.Sorted(maps.Keys(loc.fieldDigests())) {
		key, _, _ := strings.Cut(field, ".")
		if slices.Contains(keys, key) {
			names = append(names, field)
		}
	}
	return names
}

// apply edits the server field by field. argv is its whole new command, or nil.
func (loc location) apply(s Server, argv []any) error {
	if argv != nil {
		loc.writeCommand(argv)
	} else if s.URL != "" {
		loc.writeURL(s.URL)
	}
	switch {
	case !isServer(loc.get()) && len(s.Env)+len(s.Headers) > 0:
		return types.Invalidf("the server has neither a command nor a URL; give it one")
	case loc.isLocal() && len(s.Headers) > 0:
		return types.Invalidf("a server that is a command takes no headers")
	case !loc.isLocal() && len(s.Env) > 0:
		return types.Invalidf("a server at a URL takes no environment variables")
	}
	merge(loc.document, appendKeys(loc.path, loc.file.dialect.envKey), s.Env)
	merge(loc.document, appendKeys(loc.path, loc.file.dialect.headersKey), s.Headers)
	return nil
}

func (loc location) writeCommand(argv []any) {
	dialect := loc.file.dialect
	wasLocal := loc.isLocal()
	if !wasLocal && dialect.localType != "" {
		loc.set("type", dialect.localType)
	}
	_, isList := loc.get("command").([]any)
	if isList || dialect.argsInCommand {
		loc.set("command", argv)
	} else {
		loc.set("command", argv[0])
		if !reflect.DeepEqual(loc.argv(), argv) {
			loc.set("args", argv[1:])
		}
	}
	if wasLocal {
		return
	}
	// The old keys go last, so that the server's table is never empty, which in TOML could remove it.
	loc.remove(slices.Concat(dialect.remoteOnlyKeys, urlKeys, []string{dialect.headersKey})...)
	if dialect.localType == "" {
		loc.remove("type")
	}
}

func (loc location) writeURL(address string) {
	// An existing key is kept, since its name may choose the transport, as `type` does.
	for _, key := range urlKeys {
		if loc.get(key) != nil {
			loc.set(key, address)
			return
		}
	}
	dialect := loc.file.dialect
	if dialect.remoteType != "" {
		loc.set("type", dialect.remoteType)
	}
	loc.set(dialect.urlKey, address)
	// As in writeCommand, the old keys go last.
	loc.remove(appendKeys(dialect.localOnlyKeys, "command", "args", dialect.envKey)...)
	if dialect.remoteType == "" {
		loc.remove("type")
	}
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
