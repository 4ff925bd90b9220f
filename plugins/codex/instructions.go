package codex

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"crux/pkg/types"
)

const instructionsKey = "developer_instructions"

// instructions returns the user's developer instructions followed by crux's, which would
// otherwise replace them.
func instructions(cfg types.AgentConfig, given table, config layers) string {
	own, _ := given[instructionsKey].(string)
	if cfg.Instructions != "" {
		own, _ = config.get(instructionsKey).(string)
	}
	return strings.TrimSpace(own + "\n\n" + cfg.Instructions)
}

// instructionsUpdate returns the path of a file that tells a resumed conversation its new
// instructions, or "" if they have never changed. A conversation keeps the instructions that it
// began with.
func instructionsUpdate(dir, text string, resumed bool) (string, error) {
	if dir == "" {
		return "", nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	first := filepath.Join(dir, "codex-first-instructions.md")
	update := filepath.Join(dir, "codex-instructions.md")
	if !resumed {
		return "", os.WriteFile(first, []byte(text), 0o600)
	}
	if old, err := os.ReadFile(first); err == nil && string(old) == text {
		return "", nil
	}
	text = "Your developer instructions have changed. These replace the earlier ones:\n\n" + text
	return update, errors.Join(os.RemoveAll(first), os.WriteFile(update, []byte(text), 0o600))
}
