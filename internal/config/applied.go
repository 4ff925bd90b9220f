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

	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/redact"
)

// The files in a project's state that hold what its supervisor, or its node, has applied.
const (
	AppliedFile     = "applied.json"
	NodeAppliedFile = "node-applied.json"
)

// Applied is the Config that a team runs with, in a form that outlasts a crash.
// It is stored as the texts that it came from, so that a newer crux fills in its own
// defaults, and a project that has moved gets its new paths.
type Applied struct {
	*Config `json:"-"`
	// Sources holds the file that was applied whole, then each save whose live part changed something.
	Sources []source `json:"Sources"`
	// Base is the branch that tasks start from; "" until an agent has a worktree.
	Base string `json:"Base,omitempty"`
	// TerminatedBoot is the run of the machine in which SIGTERM stopped the team.
	TerminatedBoot *string `json:"TerminatedIn,omitempty"`
}

// source is a team file as it was read.
type source struct {
	Name string `json:"Name"`
	Text string `json:"Text"`
	// Overrides holds the CRUX_* variables that keys took. Of those that hold a secret,
	// there is only the name, in Secrets.
	Overrides map[string]string `json:"Overrides,omitempty"`
	Secrets   []string          `json:"Secrets,omitempty"`
}

// Apply is Load for a file that a team is to run with.
func Apply(path string, adapters []string) (*Applied, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("read the team file: %w", err)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the team file: %w", err)
	}
	d := newDecoder(absolute, adapters, os.Getenv)
	d.file = path
	return d.decodeApplied(data)
}

// ApplyEmpty is Apply for a project that has no team file.
func ApplyEmpty(root string) (*Applied, error) {
	return newDecoder(filepath.Join(root, ".crux", "config.yaml"), nil, os.Getenv).decodeApplied(nil)
}

func (d *decoder) decodeApplied(data []byte) (*Applied, error) {
	cfg, err := d.decodeConfig(data)
	if err != nil {
		return nil, err
	}
	read := source{Name: filepath.Base(cfg.Path), Text: string(data), Overrides: map[string]string{}}
	for name, value := range d.overrides {
		if isSecret(name, value) {
			read.Secrets = append(read.Secrets, name)
		} else {
			read.Overrides[name] = value
		}
	}
	slices.Sort(read.Secrets)
	return &Applied{Config: cfg, Sources: []source{read}}, nil
}

// isSecret also holds for any webhook, and for an address with a login or a query.
func isSecret(name, value string) bool {
	return strings.HasSuffix(name, "_WEBHOOK") ||
		strings.Contains(value, "://") && strings.ContainsAny(value, "@?") ||
		redact.Text(value, append(os.Environ(), name+"="+value)) != value
}

// WithLive is Live for what is applied. Neither a nor saved is modified.
func (a *Applied) WithLive(saved *Applied) (next *Applied, pending []string) {
	next = new(*a)
	next.Config, pending = applyLiveChanges(a.Config, saved.Config)
	if !reflect.DeepEqual(next.Config, a.Config) {
		next.Sources = slices.Concat(a.Sources, saved.Sources)
	}
	return next, pending
}

// Unset names the overrides that were too secret to store, and that the environment lacks now.
func (a *Applied) Unset() []string {
	return slices.DeleteFunc(slices.Clone(a.Sources[0].Secrets), func(name string) bool { return os.Getenv(name) != "" })
}

// Save stores it in a file. If nothing has changed it writes nothing, so a full disk is no obstacle.
func (a *Applied) Save(file string) error {
	data, _ := json.Marshal(a) // strings alone
	stored, _ := os.ReadFile(file)
	if bytes.Equal(stored, data) {
		return nil
	}
	if err := fileutil.Replace(file, data, 0o600); err != nil {
		return fmt.Errorf("store the applied team file: %w; if the disk is full, free some space and run `crux reload`", err)
	}
	return nil
}

// Terminate notes that SIGTERM has stopped the team. That ends what was applied, as
// `crux down` does, unless a reboot follows: then nobody has asked for the saved file.
func (a *Applied) Terminate(file string) error {
	ended := *a
	ended.TerminatedBoot = new(proc.BootID())
	return ended.Save(file)
}

// Resume returns what Save has stored for the project in root, or nil if that has ended.
func Resume(file, root string, adapters []string) (*Applied, error) {
	a, err := resume(file, root, adapters)
	if err != nil {
		return nil, fmt.Errorf("go on with the team file as it was applied: %w; `crux down` forgets it", err)
	}
	return a, nil
}

func resume(file, root string, adapters []string) (*Applied, error) {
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
		if unset := a.Unset(); err != nil && len(unset) > 0 {
			return nil, fmt.Errorf("%w; set %s again, as crux stores no secret", err, strings.Join(unset, " and "))
		} else if err != nil {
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
		return os.Getenv(name)
	}
	return s.Overrides[name]
}
