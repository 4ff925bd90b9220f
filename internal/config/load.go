package config

import "errors"

// Load reads and checks the team file at path.
func Load(path string, _ []string) (*Config, error) {
	return nil, errors.New(path + ": cannot be read yet")
}
