package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const (
	binary = "opencode"
	// configVariable holds a config that overrides OpenCode's files for one launch.
	configVariable = "OPENCODE_CONFIG_CONTENT"
	toolTimeoutMS  = 120_000
)

// LaunchCmd returns the command without instructions, tools or a session, and writes no file.
func (p Plugin) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	cfg.Instructions = ""
	command, err := p.Launch(cfg, plugins.LaunchContext{})
	if err != nil {
		return "", nil, err
	}
	var args []string
	for name, value := range command.Env {
		args = append(args, name+"="+value)
	}
	return "env", append(append(args, command.Path), command.Args...), nil
}

// Launch returns the command with its config. It writes only under launch.Dir.
func (Plugin) Launch(cfg types.AgentConfig, launch plugins.LaunchContext) (plugins.Command, error) {
	if launch.Getenv == nil {
		launch.Getenv = kit.ConfiguredEnv(cfg)
	}
	config, err := launchConfig(cfg, launch)
	if err != nil {
		return plugins.Command{}, err
	}
	command := plugins.Command{Path: binary, Env: map[string]string{configVariable: config}, NeedsProof: launch.Sandbox != nil}
	if cfg.Model != "" && !kit.HasFlag(cfg.Args, "--model", "-m") {
		if err := checkModel(cfg.Model); err != nil {
			return plugins.Command{}, err
		}
		command.Args = append(command.Args, "--model", cfg.Model)
	}
	if cfg.Permission == types.PermissionAutonomous {
		command.Args = append(command.Args, "--auto")
	}
	if canResume(launch.Session, cfg.Workdir, launch.Getenv) {
		command.Session = launch.Session
	}
	// If the user's arguments choose the conversation, its first turn will name it.
	if command.Session != "" && !kit.HasFlag(cfg.Args, "--session", "-s", "--continue", "-c") {
		command.Args = append(command.Args, "--session", launch.Session)
	}
	command.Args = append(command.Args, cfg.Args...)
	command.SubmitKeys, _ = submitKeys(cfg.Workdir, launch.Getenv) // Advise reports the error
	if err := addHookPlugin(&command, launch); err != nil {
		return plugins.Command{}, fmt.Errorf("write OpenCode's plugin: %w", err)
	}
	if _, given := cfg.Env[configVariable]; given {
		// The agent's own env wins over Command.Env, and would drop the tier.
		delete(command.Env, configVariable)
		command.Env["CRUX_"+configVariable] = config
		script := fmt.Sprintf(`export %s="$CRUX_%[1]s"; exec %s "$@"`, configVariable, binary)
		command.Path = "/bin/sh"
		command.Args = append([]string{"-c", script, binary}, command.Args...)
	}
	return command, nil
}

// checkModel rejects a model without a provider, which OpenCode would silently replace with its
// default.
func checkModel(model string) error {
	if model != "" && !strings.Contains(model, "/") {
		return fmt.Errorf("OpenCode needs the model %q as PROVIDER/MODEL; `opencode models` lists them", model)
	}
	return nil
}

// launchConfig returns the user's value of configVariable, with crux's settings added.
func launchConfig(cfg types.AgentConfig, launch plugins.LaunchContext) (string, error) {
	config, err := parseConfig(launch.Getenv(configVariable))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", configVariable, err)
	}
	user := serverFiles.read(cfg.Workdir, launch.Getenv).merge(config)
	chosen, _ := kit.CutFlag(cfg.Args, "--agent")
	defaultAgent, _ := user.get("default_agent").(string)
	tier, err := tierConfig(cfg, user, cmp.Or(chosen, defaultAgent, "build"))
	if err != nil {
		return "", err
	}
	config = config.merge(tier)
	if launch.Sandbox != nil {
		added, err := sandboxConfig(config, user, launch)
		if err != nil {
			return "", err
		}
		config = config.merge(added)
	}
	if launch.Tools != nil {
		// A local server inherits the environment, and the agent's identity with it.
		server := object{{"type", "local"}, {"command", launch.Tools}, {"enabled", true}, {"timeout", toolTimeoutMS}}
		config = config.merge(object{{"mcp", object{{"crux", server}}}})
	}
	if cfg.Instructions != "" {
		path, err := kit.WriteFile(launch.Dir, "opencode-instructions.md", cfg.Instructions, 0o600)
		if err != nil {
			return "", fmt.Errorf("write OpenCode's instructions: %w", err)
		}
		paths, err := givenList[string](config, "instructions")
		if err != nil {
			return "", err
		}
		config = config.merge(object{{"instructions", append(paths, path)}})
	}
	text, err := json.Marshal(config)
	return string(text), err
}

// givenList returns a list from the user's value of configVariable, for crux to add to.
func givenList[T any](config object, key string) (list []T, err error) {
	if given, ok := config.get(key).(json.RawMessage); ok {
		if err := json.Unmarshal(given, &list); err != nil {
			return nil, fmt.Errorf("read the key %s in %s: %w", key, configVariable, err)
		}
	}
	return list, nil
}
