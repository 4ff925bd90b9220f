package author

import (
	"context"
	_ "embed" // for the scaffold
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crux/agents"
	"crux/internal/connector/catalog"
)

//go:embed scaffold.lua
var scaffoldSource string

// luarc configures the Lua language server to use Lua 5.1 and crux's annotations.
const luarc = `{
  "runtime.version": "Lua 5.1",
  "workspace.library": ["annotations"],
  "workspace.ignoreDir": ["backups"]
}
`

// scaffold returns the source of a minimal working connector.
func scaffold(name string) (string, error) {
	if err := catalog.CheckName(name); err != nil {
		return "", &ScriptError{Message: err.Error()}
	}
	return strings.ReplaceAll(scaffoldSource, "SHORT_NAME", name), nil
}

// New saves a scaffold under an unused name, and writes the type annotations beside it.
func New(ctx context.Context, name string) (Saved, error) {
	source, err := scaffold(name)
	if err != nil {
		return Saved{}, err
	}
	dir, err := catalog.Dir()
	if err != nil {
		return Saved{}, err
	}
	_, findErr := catalog.FindAll(name, "")
	_, statErr := os.Lstat(filepath.Join(dir, name+".lua"))
	if findErr == nil || statErr == nil {
		return Saved{}, fmt.Errorf(
			"there is a connector named %s already; choose another name, or run `crux connectors edit %[1]s`", name)
	}
	if err := writeAnnotations(dir); err != nil {
		return Saved{}, err
	}
	return Add(ctx, name+".lua", source, nil)
}

// writeAnnotations copies crux's Lua libraries and type annotations into dir, for the user's editor. crux
// itself never reads the copies.
func writeAnnotations(dir string) error {
	err := fs.WalkDir(agents.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Dir(path) == "." { // the top-level files are the built-in connectors
			return err
		}
		text, _ := agents.Files.ReadFile(path) // it is embedded
		return catalog.WriteFile(filepath.Join(dir, "annotations", path), string(text), 0o600)
	})
	if err != nil {
		return err
	}
	settings := filepath.Join(dir, ".luarc.json")
	if _, err := os.Lstat(settings); err == nil {
		return nil
	}
	return catalog.WriteFile(settings, luarc, 0o600)
}
