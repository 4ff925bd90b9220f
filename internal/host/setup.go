package host

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"crux/internal/catalog"
	"crux/internal/session"
)

// Setup is what a host runs.
type Setup struct {
	// Name is what the pane calls the agent.
	Name     string
	Script   catalog.Script
	Settings session.Settings
	// Brief goes with a session's prompts until one has been answered.
	Brief string
	// dir is the agent's folder, or "" outside a team.
	dir string
}

// Prepare readies an agent's folder for a new host.
func Prepare(dir string, setup Setup) error {
	for _, name := range []string{ordersFile, entriesFile} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	data, err := json.Marshal(setup)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, setupFile), data, 0o600)
}

// Load returns the setup that Prepare left, for a host that serves a runner.
func Load(dir string) (Setup, error) {
	setup := Setup{dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, setupFile))
	if err == nil {
		err = json.Unmarshal(data, &setup)
	}
	return setup, err
}

// script returns the script as it is saved now, so that an edit applies to the next session.
func (s Setup) script() catalog.Script {
	if s.Script.Origin != catalog.BuiltIn {
		if source, err := os.ReadFile(s.Script.Path); err == nil {
			s.Script.Source = string(source)
		}
	}
	return s.Script
}
