package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPlannedTasksOptions(t *testing.T) {
	for written, want := range map[string]string{
		"title: >\n    Fix the\n    login": `"Fix the login" 0 "" "" []`,
		"priority: High":                   `"" 1 "" "" []`,
		"priority: -3":                     `"" -3 "" "" []`,
		"base: 1.10":                       `"" 0 "1.10" "" []`,
		"check: true":                      `"" 0 "" "true" []`,
		"check: '! grep -r TODO .'":        `"" 0 "" "! grep -r TODO ." []`,
		"files: src/{a,b}.go, my docs":     `["src/{a,b}.go" "my docs"]`,
		"files:\n  - app/[id]/page.tsx":    `["app/[id]/page.tsx"]`,
		"priority: soon":                   `plan.yaml:3: "soon" is not a priority`,
		"files: [src, /etc]":               `plan.yaml:3: in files, "/etc" is an absolute path`,
		"files: *.go":                      "put quotes around a value that starts with *",
		"check: [make, test]":              "takes one shell command",
		"check: ! grep -r TODO .":          "put quotes around a value that starts with !",
	} {
		tasks, err := LoadPlan(write(t, filepath.Join(t.TempDir(), "plan.yaml"), "tasks:\n- text: x\n  "+written))
		got := fmt.Sprint(err)
		for _, task := range tasks {
			got = fmt.Sprintf("%q %d %q %q %q", task.Title, task.Priority, task.Base, task.Check, task.Files)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}
