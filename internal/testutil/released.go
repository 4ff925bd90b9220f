// Package testutil holds the helpers that the tests of several packages share.
package testutil

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// ReadsReleased decodes each JSON file in testdata/released that matches pattern into a T, and checks
// that no value is lost. It fails if a field is no longer read under the name that it was stored with.
func ReadsReleased[T any](t *testing.T, pattern string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "released", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no released file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var value T
		if err := json.Unmarshal(stored, &value); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if lost := LostFields(t, stored, value); lost != nil {
			t.Errorf("%s has lost %q", path, lost)
		}
	}
}

// LostFields returns the paths of the values in stored that are missing or different in value's JSON.
func LostFields(t *testing.T, stored []byte, value any) []string {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	lost := missing("", decode(t, stored), decode(t, encoded))
	slices.Sort(lost)
	return lost
}

func decode(t *testing.T, data []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func missing(path string, want, got any) (paths []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			paths = append(paths, missing(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return []string{path}
		}
		for i, value := range want {
			paths = append(paths, missing(fmt.Sprintf("%s[%d]", path, i), value, items[i])...)
		}
	default:
		if want != got {
			return []string{path}
		}
	}
	return paths
}
