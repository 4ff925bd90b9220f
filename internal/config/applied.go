package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"crux/internal/environ"
	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/redact"
)

// The files in a project's state in which a supervisor and a node store their Applied.
const (
	AppliedFile     = "applied.json"
	NodeAppliedFile = "node-applied.json"
)

// Applied is the Config that a team runs with, in a form that survives a crash. It is
// stored as the texts that it came from, so that a newer crux fills in its own defaults,
// and a project that has moved gets its new paths.
type Applied struct {
	*Config `json:"-"`
	// Sources holds the file as it was last applied in full, followed by each later save
	// that changed a setting without a reload.
	Sources []source `json:"Sources"`
	// Base is the branch that tasks start from; "" until an agent has a worktree.
	Base string `json:"Base,omitempty"`
	// Withheld names the variables that may hold a forge's token, in order. It only grows.
	Withheld []string `json:"Withheld,omitempty"`
	// TerminatedBoot identifies the boot of the machine during which SIGTERM stopped the team.
	TerminatedBoot *string `json:"TerminatedIn,omitempty"`
}

// source is a team file as it was read.
type source struct {
	Name string `json:"Name"`
	Text string `json:"Text"`
	// Overrides holds the CRUX_* variables that were used. A variable with a secret value
	// is left out, and only its name is stored, in Secrets.
	Overrides map[string]string `json:"Overrides,omitempty"`
	Secrets   []string          `json:"Secrets,omitempty"`
}

// LoadApplied is like Load, but keeps the file's text, for a team that is to run with it.
func LoadApplied(path string, adapters []string) (*Applied, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("read the team file: %w", err)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the team file: %w", err)
	}
	d := newDecoder(absolute, adapters, environ.Get)
	d.file = path
	return d.decodeApplied(data)
}

// EmptyApplied returns the Applied for a project that has no team file.
func EmptyApplied(root string) (*Applied, error) {
	return newDecoder(filepath.Join(root, ".crux", "config.yaml"), nil, environ.Get).decodeApplied(nil)
}

func (d *decoder) decodeApplied(data []byte) (*Applied, error) {
	cfg, err := d.decodeConfig(data)
	if err != nil {
		return nil, err
	}
	file := source{Name: filepath.Base(cfg.Path), Text: string(data), Overrides: map[string]string{}}
	for name, value := range d.overrides {
		if isSecret(name, value) {
			file.Secrets = append(file.Secrets, name)
		} else {
			file.Overrides[name] = value
		}
	}
	slices.Sort(file.Secrets)
	return &Applied{Config: cfg, Sources: []source{file}}, nil
}

// isSecret reports whether a variable's value must not be stored. Any webhook counts, and
// so does a URL with a login or a query.
func isSecret(name, value string) bool {
	mayHoldLogin := strings.Contains(value, "://") && strings.ContainsAny(value, "@?")
	return strings.HasSuffix(name, "_WEBHOOK") || mayHoldLogin || redact.Text(value, append(os.Environ(), name+"="+value)) != value
}

// WithLiveChanges returns a with those changes in saved that need no reload. pending describes
// the other changes. Neither a nor saved is modified.
func (a *Applied) WithLiveChanges(saved *Applied) (next *Applied, pending []string) {
	next = new(*a)
	next.Config, pending = applyLiveChanges(a.Config, saved.Config)
	if !reflect.DeepEqual(next.Config, a.Config) {
		next.Sources = slices.Concat(a.Sources, saved.Sources)
	}
	return next, pending
}

// Withhold adds names to Withheld, and takes all of those out of this process's environment.
func (a *Applied) Withhold(names ...string) {
	a.Withheld = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Withheld, names))))
	environ.Withhold(a.Withheld...)
}

// MissingSecrets names the secret overrides, which were not stored, that the environment lacks now.
func (a *Applied) MissingSecrets() []string {
	return slices.DeleteFunc(slices.Clone(a.Sources[0].Secrets), func(name string) bool { return environ.Get(name) != "" })
}

// Save stores a in a file. If nothing has changed it writes nothing, so that it works on a full disk.
func (a *Applied) Save(file string) error {
	data, _ := json.Marshal(a) // strings cannot fail
	stored, _ := os.ReadFile(file)
	if bytes.Equal(stored, data) {
		return nil
	}
	if err := fileutil.Replace(file, data, 0o600); err != nil {
		return fmt.Errorf("store the applied team file: %w; if the disk is full, free some space and run `crux reload`", err)
	}
	return nil
}

// MarkTerminated records that SIGTERM has stopped the team. The next start then reads the team
// file again, as after `crux down`. But if the machine has rebooted by then, the signal
// was only its shutdown, and the team keeps the settings that were applied.
func (a *Applied) MarkTerminated(file string) error {
	ended := *a
	ended.TerminatedBoot = new(proc.BootID())
	return ended.Save(file)
}

// RestoreApplied returns what Save stored for the project in root. It returns nil if nothing is
// stored, or if the team was stopped on purpose.
func RestoreApplied(file, root string, adapters []string) (*Applied, error) {
	a, err := restoreApplied(file, root, adapters)
	if err != nil {
		return nil, fmt.Errorf("restore the team file as it was last applied: %w; run `crux down` to discard that copy", err)
	}
	return a, nil
}

func restoreApplied(file, root string, adapters []string) (*Applied, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	a := &Applied{}
	if json.Unmarshal(data, a) != nil || len(a.Sources) == 0 {
		return nil, fmt.Errorf("%s is damaged", file)
	}
	if a.TerminatedBoot != nil && *a.TerminatedBoot == proc.BootID() {
		return nil, nil
	}
	a.TerminatedBoot = nil
	for _, s := range a.Sources {
		d := newDecoder(filepath.Join(root, ".crux", s.Name), adapters, s.getenv)
		d.wasApplied = true
		cfg, err := d.decodeConfig([]byte(s.Text))
		if err != nil {
			if missing := a.MissingSecrets(); len(missing) > 0 {
				err = fmt.Errorf("%w; set %s again, as crux stores no secret", err, strings.Join(missing, " and "))
			}
			return nil, err
		}
		if a.Config != nil {
			cfg, _ = applyLiveChanges(a.Config, cfg)
		}
		a.Config = cfg
	}
	return a, nil
}

func (s source) getenv(name string) string {
	if slices.Contains(s.Secrets, name) {
		return environ.Get(name)
	}
	return s.Overrides[name]
}
