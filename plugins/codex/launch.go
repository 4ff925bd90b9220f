package codex

import (
	"fmt"
	"slices"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const (
	binary = "codex"
	// toolTimeout is in seconds, and longer than any of crux's tools takes.
	toolTimeout = 120
)

// inheritedVariables are set when crux itself was started from Codex.
var inheritedVariables = []string{
	"CODEX_CI", "CODEX_PERMISSION_PROFILE", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_SESSION_ID", "CODEX_THREAD_ID",
}

// LaunchCmd returns the command without hooks, tools or a session, and writes no file.
func (p Plugin) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	command, err := p.Launch(cfg, plugins.LaunchContext{})
	return command.Path, command.Args, err
}

// Launch returns the whole command. It writes only under launch.Dir, and in the folders of launch.Sandbox.
func (Plugin) Launch(cfg types.AgentConfig, launch plugins.LaunchContext) (plugins.Command, error) {
	if launch.Getenv == nil {
		launch.Getenv = kit.ConfiguredEnv(cfg)
	}
	tier, err := tierFlags(cfg)
	if err != nil {
		return plugins.Command{}, err
	}
	given, args := cutSettings(cfg.Args, instructionsKey, "hooks")
	command := plugins.Command{Path: binary, Unset: slices.Clone(inheritedVariables)}
	var flags []string
	if canResume(launch.Session, launch.Getenv) && !kit.HasFlag(args, "resume", "fork") {
		flags = []string{"resume", launch.Session}
		command.Session = launch.Session
	}
	flags = slices.Concat(flags, tier, commonFlags(cfg), toolFlags(launch))

	if trust := worktreeTrust(cfg.Workdir, launch.Getenv); len(trust) > 0 {
		flags = append(flags, settingFlag("projects", trust)...)
	}

	config := readLayers(cfg, launch.Getenv)
	text := instructions(cfg, given, config)
	if text != "" || given[instructionsKey] != nil {
		flags = append(flags, settingFlag(instructionsKey, text)...)
	}
	update, err := instructionsUpdate(launch.Dir, text, command.Session != "")
	if err != nil {
		return plugins.Command{}, fmt.Errorf("write Codex's launch files: %w", err)
	}

	var submitFlags, interruptFlags []string
	command.SubmitKeys, submitFlags = submitAction.keys(config)
	command.InterruptKeys, interruptFlags = interruptAction.keys(config)
	flags = slices.Concat(flags, submitFlags, interruptFlags, migrationFlags(cfg, config, launch))

	hooks := section(given, "hooks")
	for event := range hookKeys {
		addHook(hooks, event, "", launch.Hook)
	}
	addHook(hooks, "SessionStart", "", launch.Recall)
	addHook(hooks, "PermissionRequest", "", launch.Permit)
	if update != "" && launch.Hook != nil {
		addHook(hooks, "SessionStart", "resume", []string{"cat", update})
	} else if update != "" {
		command.Notice = "without hooks, a resumed Codex keeps the instructions that its conversation began with; " +
			"`crux restart --fresh` gives it the new ones"
	}
	if launch.Sandbox != nil {
		confining, err := addSandbox(&command, hooks, cfg, launch)
		if err != nil {
			return plugins.Command{}, err
		}
		flags = append(flags, confining...)
	}
	if len(hooks) > 0 {
		flags = append(flags, settingFlag("hooks", hooks)...)
	}
	// The user's arguments come last, so that they win, and because they may end in a prompt.
	command.Args = slices.Concat(flags, args)
	return command, nil
}

func commonFlags(cfg types.AgentConfig) []string {
	var model []string
	if cfg.Model != "" {
		model = unlessGiven(cfg.Args, []string{"--model", cfg.Model}, "-m")
	}
	return slices.Concat(model,
		// The shared server would run the turns in its own environment, and outlive the team.
		unlessGiven(cfg.Args, []string{"--no-daemon"}),
		settingFlag("features.daemon_auto_start", false),
		settingFlag("tui.terminal_title", titleItems),
		// Each of these would open a dialog that nobody may be there to answer.
		settingFlag("check_for_update_on_startup", false),
		settingFlag("notice.hide_rate_limit_model_nudge", true),
		settingFlag("tui.resume_cwd", "current"),
	)
}

func toolFlags(launch plugins.LaunchContext) []string {
	if len(launch.Tools) == 0 {
		return nil
	}
	return settingFlag("mcp_servers.crux", table{
		"command": launch.Tools[0], "args": launch.Tools[1:],
		"env_vars":                    launch.Identity, // a server gets no variable that is not named
		"default_tools_approval_mode": "approve",
		"tool_timeout_sec":            toolTimeout,
		"required":                    true, // or a first turn might begin without the tools
		// For its current models, Codex would hide the tools until the model searches for them.
		"omit_tools_from": []string{"deferred"},
	})
}

// unlessGiven returns the flag, or nil if the args have it under any of its names. Codex refuses
// a repeated flag.
func unlessGiven(args, flag []string, aliases ...string) []string {
	if kit.HasFlag(args, append(aliases, flag[0])...) {
		return nil
	}
	return flag
}
