package host

import (
	"encoding/json"
	"os"

	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
)

// Setup is what a host runs.
type Setup struct {
	// Name is what the pane calls the agent.
	Name     string           `json:"Name"`
	Script   catalog.Script   `json:"Script"`
	Settings session.Settings `json:"Settings"`
	// Brief goes with a session's prompts until one has been answered.
	Brief string `json:"Brief"`
	// dir is the agent's folder, or nil outside a team.
	dir *os.Root
}

// Prepare readies an agent's folder for a new host.
func Prepare(dir *os.Root, setup Setup) error {
	data, err := json.Marshal(setup)
	if err != nil {
		return err
	}
	return dir.WriteFile(setupFile, data, 0o600)
}

// Load returns the setup that Prepare left, for a host that serves a runner.
func Load(dir *os.Root) (Setup, error) {
	setup := Setup{dir: dir}
	data, err := dir.ReadFile(setupFile)
	if err == nil {
		err = json.Unmarshal(data, &setup)
	}
	return setup, err
}

// currentScript returns the script as it is saved now, so that an edit applies to the next session.
func (s Setup) currentScript() catalog.Script {
	if s.Script.Origin != catalog.BuiltIn {
		if source, err := os.ReadFile(s.Script.Path); err == nil {
			s.Script.Source = string(source)
		}
	}
	return s.Script
}
