package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crux/pkg/types"
)

// maxFileSize keeps a wrong link in a cloned project from filling memory.
const maxFileSize = 4 << 20

// Load reads and checks the team file at path, with CRUX_* variables laid over
// it. adapters names the plugins that are built in. Faults in the file or in a
// variable come back together, as Problems.
func Load(path string, adapters []string) (*Config, error) {
	applied, err := Apply(path, adapters)
	if err != nil {
		return nil, err
	}
	return applied.Config, nil
}

// newDecoder is for the team file at an absolute path. getenv gives the overrides.
func newDecoder(path string, adapters []string, getenv func(string) string) *decoder {
	return &decoder{
		cfg:       &Config{Path: path, Root: Root(path)},
		file:      path,
		adapters:  adapters,
		getenv:    getenv,
		reported:  map[Problem]bool{},
		overrides: map[string]string{},
	}
}

// decodeConfig checks a team file's text.
func (d *decoder) decodeConfig(data []byte) (*Config, error) {
	if root, ok := d.parse(data); ok {
		decode(d, value{Node: root, key: "the file", prefix: rootPrefix}, topLevelKeys, d.cfg)
	}
	if len(d.problems) > 0 {
		d.reportNoBreakSpace(data)
		slices.SortStableFunc(d.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		return nil, d.problems
	}
	d.cfg.Project.Name = cmp.Or(d.cfg.Project.Name, filepath.Base(d.cfg.Root))
	return d.cfg, nil
}

// Empty returns what an empty team file in a project would give.
func Empty(root string) *Config {
	d := newDecoder(filepath.Join(root, ".crux", "config.yaml"), nil, os.Getenv)
	decode(d, literalValue("", "the file"), topLevelKeys, d.cfg)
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

// decoder fills in a Config. It goes on after a fault, to find them all.
type decoder struct {
	cfg      *Config
	file     string
	adapters []string
	getenv   func(string) string
	// wasApplied says that the text was applied before. Its connectors need not be there any more.
	wasApplied bool
	// replicas holds the members made from each key that has more than one.
	replicas map[string][]types.AgentConfig
	// canMessageRoles holds the roles that can_message names.
	canMessageRoles []value

	problems Problems
	// reported spares repeats of a fault in an anchor that is used many times.
	reported map[Problem]bool
	// overrides holds the CRUX_* variables that a key has taken.
	overrides map[string]string
}

// fail reports a problem at the place that v came from.
func (d *decoder) fail(v value, format string, args ...any) {
	if v.variable != "" {
		d.report(Problem{File: v.variable, Message: fmt.Sprintf(format, args...)})
		return
	}
	d.failAt(v.Line, format, args...)
}

func (d *decoder) failAt(line int, format string, args ...any) {
	d.report(Problem{File: d.file, Line: max(line, 1), Message: fmt.Sprintf(format, args...)})
}

func (d *decoder) report(p Problem) {
	if !d.reported[p] {
		d.reported[p] = true
		d.problems = append(d.problems, p)
	}
}
