package host

import (
	"encoding/json"
	"os"

	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
)

// Setup says which connector a host runs, and how.
type Setup struct {
	// Name is what the pane calls the agent.
	Name     string           `json:"Name"`
	Script   catalog.Script   `json:"Script"`
	Settings session.Settings `json:"Settings"`
	// Brief is the agent's instructions. It is sent with each prompt until the session has answered one.
	Brief string `json:"Brief"`
	// dir is the agent's folder, or nil outside a team.
	dir *os.Root
}

// SaveSetup writes the setup for a new host to an agent's folder.
func SaveSetup(dir *os.Root, setup Setup) error {
	data, err := json.Marshal(setup)
	if err != nil {
		return err
	}
	return dir.WriteFile(setupFile, data, 0o600)
}

// LoadSetup reads what SaveSetup wrote. A host with this setup takes orders from a runner.
func LoadSetup(dir *os.Root) (Setup, error) {
	setup := Setup{dir: dir}
	data, err := dir.ReadFile(setupFile)
	if err != nil {
		return setup, err
	}
	err = json.Unmarshal(data, &setup)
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
