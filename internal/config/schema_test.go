package config

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"crux/docs"
)

var validator = sync.OnceValues(func() (*jsonschema.Resolved, error) {
	text, err := json.Marshal(Schema(docs.Configuration))
	if err != nil {
		return nil, err
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, err
	}
	return parsed.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
})

// validateWithSchema returns the error that an editor would show for a team file.
func validateWithSchema(t *testing.T, text string) error {
	t.Helper()
	resolved, err := validator()
	must(t, err)
	var file any
	must(t, yaml.Unmarshal([]byte(text), &file))
	return resolved.Validate(withTextKeys(file))
}

// ValidateWithSchema is for the external test that imports initialize, which imports this package.
var ValidateWithSchema = validateWithSchema

func withTextKeys(value any) any {
	switch v := value.(type) {
	case map[any]any:
		mapping := map[string]any{}
		for key, member := range v {
			mapping[fmt.Sprint(key)] = member
		}
		return withTextKeys(mapping)
	case map[string]any:
		for key := range v {
			v[key] = withTextKeys(v[key])
		}
	case []any:
		for i := range v {
			v[i] = withTextKeys(v[i])
		}
	}
	return value
}

func TestSchemaRefusesMistakes(t *testing.T) {
	agent := func(setting string) string { return "agents: {a: {plugin: claude, " + setting + "}}" }
	for _, text := range []string{
		"agnets: {}", "just words", "agents: [lead]", "agents: {a: claude}", "agents: {a: }", "agents: {a: {role: r}}", "agents: {a: {plugin: }}",
		agent("colour: red"), agent("x-note: hi"), agent("permission: read-only"), agent("Permissions: root"), agent("restart: true"),
		agent("start_timeout: 60"), agent("turn_timeout: soon"), agent("turn_timeout: -1s"), agent("replicas: 0"), agent("replicas: 1001"),
		agent("model: [a]"), agent("args: -i -q"), agent("env: [A=b]"), agent("hooks: maybe"), agent("budget: lots"), agent("browser: {port: 70000}"),
		"generic_plugins: {p: {binary: p}}", "routes: {from: a, to: b}", "routes: [{from: a}]", "limits: {max_hops: 2.5}",
		"prices: {m: {input: 3}}", "budget: {tokens: 1, per: week}", "notify: {on: [blokced]}", "gates: [{name: test}]", "gates: [{run: [go, test]}]",
		"merge: always", "keep: {messages: 6m}", "traffic: {max_size: 200}", "hub: {port: 4222}",
	} {
		_ = loadProblems(t, newProject(t, text)) // the loader refuses it too
		if validateWithSchema(t, text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

// testFiles has a small valid file for each section that cannot stand alone as
// "SECTION: {KEY: VALUE}". In format, %s stands for the section's keys, and needed has
// those that the section must have.
var testFiles = map[string]struct{ format, needed string }{
	"":                {"%s", ""},
	"agents":          {"agents: {a: {%s}}", "plugin: acp, command: x, intercept_domains: x"},
	"browser":         {"agents: {a: {plugin: gemini, browser: {%s}}}", ""},
	"generic_plugins": {"generic_plugins: {p: {%s}}", "binary: x, ready_pattern: x"},
	"prices":          {"prices: {m: {%s}}", "input: 1, output: 1"},
	"budget":          {"prices: {m: {input: 1, output: 1}}, budget: {%s}", "tokens: 1, cost: 1"},
	"gates":           {"gates: [{%s}]", "run: x"},
	"routes":          {"agents: {x: {plugin: claude}}, routes: [{%s}]", "from: x, to: x"},
}

// A customVar gets its schema and its read function separately, so this test gives both
// every sort of value.
func TestSchemaAgreesWithEachReader(t *testing.T) {
	for section, keys := range allSections() {
		file, ok := testFiles[section]
		if !ok {
			file.format = section + ": {%s}"
		}
		checkSchemaAgrees(t, file.format, file.needed, keys)
	}
}

// checkSchemaAgrees sets each key in turn, beside the other settings that its section needs.
func checkSchemaAgrees(t *testing.T, format, needed string, keys []key) {
	samples := []string{
		"", "x", "a b", "0", "1", "'1_000'", "1.5", "Yes", "false", "1h 30M", "90d", "Forever", "2M", "$5", "64 KiB",
		"IDLE", "[idle]", "[1, ~]", "{}", "{A: ~}",
	}
	path := newProject(t, "")
	for _, k := range keys {
		others := ""
		for setting := range strings.SplitSeq(needed, ", ") {
			if setting != "" && !strings.HasPrefix(setting, k.name+":") {
				others += setting + ", "
			}
		}
		for _, sample := range samples {
			text := "{" + fmt.Sprintf(format, others+k.name+": "+sample) + "}"
			schemaErr := validateWithSchema(t, text)
			if schemaErr == nil && sample != "x" {
				continue // the schema may accept more than the loader
			}
			_, loadErr := Load(write(t, path, text), adapters)
			switch {
			case loadErr == nil && schemaErr != nil:
				t.Errorf("the schema refuses %s: %v", text, schemaErr)
			case loadErr != nil && schemaErr == nil && isTypeError(loadErr):
				t.Errorf("the schema accepts %s; give %s a stricter schema in keys.go", text, k.name)
			}
		}
	}
}

func isTypeError(loadErr error) bool {
	for _, advice := range []string{"true or false", "whole number", "not a duration", "write a number", "write a size", "write an age", "takes a list", "takes keys"} {
		if strings.Contains(loadErr.Error(), advice) {
			return true
		}
	}
	return false
}
