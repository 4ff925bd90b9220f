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

// validateWithSchema returns what an editor would hold against a file.
func validateWithSchema(t *testing.T, text string) error {
	t.Helper()
	resolved, err := validator()
	must(t, err)
	var file any
	must(t, yaml.Unmarshal([]byte(text), &file))
	return resolved.Validate(withTextKeys(file))
}

// ValidateWithSchema is for the test that imports starter, which imports this package.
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

func TestSchemaDescribesEveryKey(t *testing.T) {
	for id, definition := range Schema(docs.Configuration)["definitions"].(schema) {
		if text := definition.(schema)["description"].(string); text == "" || strings.Contains(text, "](") {
			t.Errorf("%s is described as %q; give it a meaning in its row of %s", id, text, manual)
		}
	}
}

// A key's form and its reader are written apart, so this gives both every sort of value.
func TestSchemaAgreesWithEachReader(t *testing.T) {
	checkSchemaAgrees(t, "%s", "", topLevelKeys)
	checkSchemaAgrees(t, "agents: {a: {%s}}", "plugin: acp, command: x, intercept_domains: x", agentKeys)
	checkSchemaAgrees(t, "agents: {a: {plugin: gemini, browser: {%s}}}", "", browserKeys)
	checkSchemaAgrees(t, "generic_plugins: {p: {%s}}", "binary: x, ready_pattern: x", pluginKeys)
	checkSchemaAgrees(t, "prices: {m: {%s}}", "input: 1, output: 1", priceKeys)
	checkSchemaAgrees(t, "prices: {m: {input: 1, output: 1}}, budget: {%s}", "tokens: 1, cost: 1", budgetKeys)
	checkSchemaAgrees(t, "gates: [{%s}]", "run: x", gateKeys)
	checkSchemaAgrees(t, "notify: {%s}", "", notifyKeys)
	checkSchemaAgrees(t, "limits: {%s}", "", limitKeys)
	checkSchemaAgrees(t, "worktrees: {%s}", "", worktreeKeys)
	checkSchemaAgrees(t, "tasks: {%s}", "", taskKeys)
	checkSchemaAgrees(t, "keep: {%s}", "", keepKeys)
	checkSchemaAgrees(t, "traffic: {%s}", "", trafficKeys)
}

// checkSchemaAgrees sets each key in turn, beside the other settings that its section needs.
func checkSchemaAgrees[T any](t *testing.T, frame, needed string, keys []key[T]) {
	samples := []string{"", "x", "a b", "0", "1", "'1_000'", "1.5", "Yes", "false", "1h 30M", "90d", "Forever", "2M", "$5", "64 KiB", "IDLE", "[idle]", "[1, ~]", "{}", "{A: ~}"}
	path := newProject(t, "")
	for _, k := range keys {
		others := ""
		for setting := range strings.SplitSeq(needed, ", ") {
			if setting != "" && !strings.HasPrefix(setting, k.name+":") {
				others += setting + ", "
			}
		}
		for _, sample := range samples {
			text := "{" + fmt.Sprintf(frame, others+k.name+": "+sample) + "}"
			fault := validateWithSchema(t, text)
			if fault == nil && sample != "x" {
				continue // the schema may accept more than the loader
			}
			switch _, refusal := Load(write(t, path, text), adapters); {
			case refusal == nil && fault != nil:
				t.Errorf("the schema refuses %s: %v", text, fault)
			case refusal != nil && fault == nil && isTypeError(refusal):
				t.Errorf("the schema accepts %s; say what %s holds", text, k.name)
			}
		}
	}
}

func isTypeError(refusal error) bool {
	for _, advice := range []string{"true or false", "whole number", "not a duration", "write a number", "write a size", "write an age", "takes a list", "takes keys"} {
		if strings.Contains(refusal.Error(), advice) {
			return true
		}
	}
	return false
}
