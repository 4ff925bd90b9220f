package starter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestChecksFollowTheProjectsFiles(t *testing.T) {
	const tested = `{"scripts": {"test": "vitest"}}`
	for want, files := range map[string]map[string]string{
		"|":                    {"Makefile": "test := 1\ntests:\n.PHONY: test\n"},
		"|go test ./...":       {"go.mod": ""},
		"|cargo test":          {"Cargo.toml": ""},
		"|python3 -m pytest":   {"pyproject.toml": ""},
		"npm ci|npm test":      {"package.json": "\ufeff" + tested, "package-lock.json": ""},
		"npm ci|make test":     {"package.json": tested, "package-lock.json": "", "go.mod": "", "Makefile": "all:\r\ncheck test: all\r\n"},
		"npm ci|":              {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`, "package-lock.json": ""},
		"npm ci|npm run build": {"package.json": `{"scripts": {"build": "tsc"}}`, "package-lock.json": ""},

		"npm install --no-package-lock|":                         {"package.json": "{"},
		"bun install --frozen-lockfile|bun run test":             {"package.json": tested, "bun.lock": ""},
		"pnpm install --frozen-lockfile|go test ./...,pnpm test": {"package.json": tested, "pnpm-lock.yaml": "", "go.mod": ""},
		"yarn install --immutable && uv sync --locked|yarn test,uv run pytest": {
			"package.json": tested, "yarn.lock": "", ".yarnrc.yml": "", "pyproject.toml": "", "uv.lock": "",
		},
	} {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if checks := Propose(dir); checks.Setup+"|"+strings.Join(checks.Gates, ",") != want {
			t.Errorf("%v gives %+v; want %s", files, checks, want)
		}
	}
}
