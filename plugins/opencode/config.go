package opencode

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/plugins/internal/kit"
)

// object is a JSON object that keeps the order of its keys, because in
// OpenCode's permissions the last rule that matches wins.
type object []member

type member struct {
	key   string
	value any
}

func (o object) get(key string) any {
	if i := slices.IndexFunc(o, func(m member) bool { return m.key == key }); i >= 0 {
		return o[i].value
	}
	return nil
}

// at returns the object at the end of a path of keys, or nil.
func (o object) at(path ...string) object {
	for _, key := range path {
		o, _ = o.get(key).(object)
	}
	return o
}

// merge returns this object overridden by another, as OpenCode does it: nested objects are
// merged, an existing key keeps its place, and new keys come last.
func (o object) merge(over object) object {
	o = slices.Clone(o)
	for _, m := range over {
		i := slices.IndexFunc(o, func(old member) bool { return old.key == m.key })
		if i < 0 {
			o = append(o, m)
			continue
		}
		below, _ := o[i].value.(object)
		if above, isObject := m.value.(object); isObject {
			m.value = below.merge(above)
		}
		o[i] = m
	}
	return o
}

// MarshalJSON writes the keys in their order.
func (o object) MarshalJSON() ([]byte, error) {
	members := make([]string, len(o))
	for i, m := range o {
		key, _ := json.Marshal(m.key)
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		members[i] = string(key) + ":" + string(value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// UnmarshalJSON decodes objects and strings, and keeps other values as json.RawMessage.
func (o *object) UnmarshalJSON(data []byte) error {
	return o.read(json.NewDecoder(bytes.NewReader(data)), data)
}

// read decodes one object. All levels share one decoder, as a copy of the data for each could
// fill memory.
func (o *object) read(decoder *json.Decoder, data []byte) error {
	open, _ := decoder.Token()
	if open != json.Delim('{') {
		return errors.New("not a JSON object")
	}
	for decoder.More() {
		token, _ := decoder.Token()
		key, _ := token.(string)
		var value any
		var err error
		rest := bytes.TrimLeft(data[decoder.InputOffset():], ": \t\r\n")
		switch {
		case bytes.HasPrefix(rest, []byte("{")):
			var nested object
			err = nested.read(decoder, data)
			value = nested
		case bytes.HasPrefix(rest, []byte(`"`)):
			err = decoder.Decode(&value)
		default:
			var raw json.RawMessage
			err = decoder.Decode(&raw)
			value = raw
		}
		if err != nil {
			return err
		}
		*o = append(*o, member{key, value})
	}
	_, err := decoder.Token()
	return err
}

func parseConfig(text string) (config object, err error) {
	text = string(kit.WithoutTrailingCommas(kit.WithoutComments([]byte(text))))
	if strings.TrimSpace(text) != "" {
		err = json.Unmarshal([]byte(text), &config)
	}
	return config, err
}

// configFiles is one kind of config file: its base name, and the variable that can name one more
// such file.
type configFiles struct{ name, variable string }

var (
	serverFiles = configFiles{"opencode", "OPENCODE_CONFIG"}
	tuiFiles    = configFiles{"tui", "OPENCODE_TUI_CONFIG"}
)

// read merges the user's and the project's files. OpenCode itself reports one that is broken.
func (f configFiles) read(workdir string, getenv func(string) string) object {
	var project, folders []string
	for dir := workdir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// Among the files in the folders themselves the nearest wins, and among those in .opencode the
		// farthest.
		project = slices.Insert(project, 0, dir)
		folders = append(folders, filepath.Join(dir, ".opencode"))
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			break
		}
	}
	var config object
	load := func(path string) {
		data, _ := fileutil.ReadSettings(path)
		parsed, _ := parseConfig(string(data))
		config = config.merge(parsed)
	}
	global := userDir(getenv, "XDG_CONFIG_HOME", ".config")
	if f == serverFiles {
		load(filepath.Join(global, "config.json"))
	}
	folders = append(folders, filepath.Join(getenv("HOME"), ".opencode"), getenv("OPENCODE_CONFIG_DIR"))
	for _, dir := range slices.Concat([]string{global}, project, folders) {
		if dir != "" {
			load(filepath.Join(dir, f.name+".json"))
			load(filepath.Join(dir, f.name+".jsonc"))
		}
		if dir == global {
			load(kit.ResolvePath(workdir, getenv(f.variable)))
		}
	}
	return config
}
