package generic

import (
	"fmt"

	"crux/pkg/types"
)

// Check warns of settings that a regex plugin cannot enforce, as it does not know the program's
// flags.
func (p *Plugin) Check(cfg types.AgentConfig) []string {
	var warnings []string
	if cfg.Permission != "" && cfg.Permission != types.PermissionStandard {
		warnings = append(warnings, fmt.Sprintf(
			"a regex plugin cannot enforce permission %s; remove it, and put the program's own flags in args", cfg.Permission))
	}
	if len(cfg.Allow) > 0 {
		warnings = append(warnings, "a regex plugin cannot enforce allow; remove it, and put the program's own flags in args")
	}
	return warnings
}
