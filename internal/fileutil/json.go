package fileutil

import (
	"encoding/json"
	"os"
)

// ReadJSON decodes a file into value. For a missing file, its error is fs.ErrNotExist.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// WriteJSON stores value as Replace does, in a file that only the user can read.
func WriteJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Replace(path, data, 0o600)
}
