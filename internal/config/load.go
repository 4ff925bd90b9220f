package config

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize keeps a bad symbolic link in a cloned project from filling memory.
const maxFileSize = 4 << 20

// Load reads and validates the team file at path, with its CRUX_* overrides. adapters
// names the built-in plugins. All mistakes in the file or in a variable are returned
// together, as Problems.
func Load(path string, adapters []string) (*Config, error) {
	applied, err := LoadApplied(path, adapters)
	if err != nil {
		return nil, err
	}
	return applied.Config, nil
}

// Empty returns the Config of an empty team file in the project at root.
func Empty(root string) *Config {
	d := newDecoder(filepath.Join(root, ".crux", "config.yaml"), nil, os.Getenv)
	d.decodeSection(literalValue("", "the file"), topLevelKeys(d.cfg))
	return d.cfg
}

// readFile returns the file as UTF-8.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
