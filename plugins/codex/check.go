package codex

import (
	"cmp"
	"path/filepath"
	"slices"

	"crux/internal/fileutil"
	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// Check warns where Codex's sandbox differs from what the agent's permission and allow promise.
func (Plugin) Check(cfg types.AgentConfig) []string {
	var warnings []string
	if cfg.Sandbox {
		if overridesSandbox(cfg) {
			warnings = append(warnings, errModeInArgs.Error())
		}
		return warnings
	}
	if setsMode(cfg) {
		warnings = append(warnings, "args set Codex's sandbox or approvals, which overrides the agent's permission; "+
			"keep one of the two")
	}
	if cmp.Or(cfg.Permission, types.PermissionStandard) == types.PermissionStandard {
		warnings = append(warnings, "Codex cannot ask before each command: under permission standard it runs "+
			"any that stays in its sandbox (writes to its folder and the temporary ones, no network); "+
			"use readonly to forbid writing, or elevated to accept commands")
	}
	if len(cfg.Allow) > 0 && cfg.Permission == types.PermissionReadonly {
		warnings = append(warnings, "allow has no effect on a readonly Codex, which never asks to leave its sandbox; "+
			"remove it, or use standard")
	} else if len(cfg.Allow) > 0 && cfg.NoHooks && cfg.Permission != types.PermissionAutonomous {
		warnings = append(warnings, "allow has no effect on Codex without hooks; remove it or hooks: false")
	}
	return warnings
}

var allowRule = kit.Pattern(`decision\s*=\s*["']allow["']`)

// Advise warns of rules that let a readonly agent write. It does not warn of API keys, since the
// interactive Codex takes no OpenAI key from the environment.
func (Plugin) Advise(cfg types.AgentConfig, getenv func(string) string) []string {
	if cfg.Permission != types.PermissionReadonly || cfg.Sandbox {
		return nil
	}
	var advice []string
	for _, config := range configFiles(cfg, getenv) {
		paths, _ := filepath.Glob(filepath.Join(filepath.Dir(config), "rules", "*.rules"))
		for _, file := range paths {
			rules, _ := fileutil.ReadSettings(file)
			if allowRule().Match(rules) {
				advice = append(advice, file+" lets some commands out of Codex's sandbox, also for this readonly agent; "+
					"remove the rules for those that write")
			}
		}
	}
	return slices.Compact(advice) // a profile shares the user's folder
}
