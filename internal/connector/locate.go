package connector

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"crux/internal/connector/catalog"
)

// Locate returns the path of the program that the named connector finds. It ignores the project's scripts, so
// the program is safe to run.
func Locate(ctx context.Context, name string) (string, error) {
	script, err := catalog.Find(name, "")
	if err != nil {
		return "", err
	}
	found, err := CachedFingerprint(ctx, script)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(found.ProcessPath); err != nil || !found.Available || !filepath.IsAbs(found.ProcessPath) {
		return "", fmt.Errorf("the connector %s finds no program", name)
	}
	return found.ProcessPath, nil
}
