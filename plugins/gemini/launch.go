package gemini

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const binary = "gemini"

// LaunchCmd returns the command without hooks, tools, instructions or a session. It writes no
// policy, so a readonly agent asks where it would otherwise refuse.
func (Plugin) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	flags, err := baseFlags(cfg)
	return binary, append(flags, cfg.Args...), err
}

// baseFlags returns the flags for the approval mode and the model. It leaves out those that the
// user's arguments have, as a repeated flag is an error.
func baseFlags(cfg types.AgentConfig) (flags []string, err error) {
	mode, err := approvalMode(cfg)
	if !setsMode(cfg) {
		flags = append(flags, "--approval-mode", mode)
	}
	if cfg.Model != "" && !kit.HasFlag(cfg.Args, "--model", "-m") {
		flags = append(flags, "--model", cfg.Model)
	}
	return flags, err
}

func setsMode(cfg types.AgentConfig) bool {
	return kit.HasFlag(cfg.Args, "--approval-mode", "--yolo", "-y")
}

// Launch returns the whole command. Outside launch.Dir it writes only crux's entry in the
// project's settings.
func (Plugin) Launch(cfg types.AgentConfig, launch plugins.LaunchContext) (plugins.Command, error) {
	if launch.Getenv == nil {
		launch.Getenv = kit.ConfiguredEnv(cfg)
	}
	flags, err := baseFlags(cfg)
	if err != nil {
		return plugins.Command{}, err
	}
	command := plugins.Command{Path: binary, Env: map[string]string{}, Unset: []string{"GEMINI_CLI"}}
	if launch.Hook != nil || launch.Tools != nil {
		command.Notice, err = addEntry(cfg.Workdir, launch)
		if err != nil {
			return plugins.Command{}, err
		}
	}
	if launch.Tools != nil {
		command.Env[programVariable] = launch.Tools[0]
	}
	user := readSettings(userFile(launch.Getenv))
	project := readSettings(ProjectFile(cfg.Workdir))
	command.NoTools = user.blocksTools() || project.blocksTools()
	if !user.UI.HideBanner && !project.UI.HideBanner {
		command.Env["CLI_TITLE"] = bannerTitle
	}
	command.SubmitKeys, _ = submitKeys(launch.Getenv) // Advise reports the error
	policyFlags, err := writePolicy(cfg, launch)
	err = cmp.Or(err,
		addHookScript(command.Env, launch),
		addInstructions(command.Env, cfg.Instructions, launch),
		addGitSettings(command.Env, cfg.Workdir, launch))
	if err != nil {
		return plugins.Command{}, fmt.Errorf("write Gemini CLI's launch files: %w", err)
	}
	if launch.Sandbox != nil {
		if err := addSandbox(&command, cfg, launch); err != nil {
			return plugins.Command{}, err
		}
	}
	session, args := chooseSession(cfg, launch)
	command.Session = session
	command.Args = slices.Concat(flags, policyFlags, args)
	return command, nil
}

// chooseSession returns the session, and the user's arguments with a flag in front that resumes
// or starts it.
func chooseSession(cfg types.AgentConfig, launch plugins.LaunchContext) (session string, args []string) {
	if kit.HasFlag(cfg.Args, "--resume", "-r", "--session-file") {
		return launch.Session, cfg.Args // the user's choice; the first turn will name it
	}
	given, args := kit.CutFlag(cfg.Args, "--session-id")
	folders := chatFoldersOf(cfg.Workdir, launch.Getenv)
	for _, session := range []string{launch.Session, given} {
		if canResume(findTranscript(folders, session)) {
			return session, append([]string{"--resume", session}, args...)
		}
	}
	// A new conversation with the last one's id would be mistaken for a resumed one.
	session = given
	if given == "" || given == launch.Session || findTranscript(folders, given) != "" {
		session = uuid.NewString()
	}
	return session, append([]string{"--session-id", session}, args...)
}

const policyFile = "gemini-policy.toml"

// writePolicy writes the tier's policy, and returns the flags that name it.
func writePolicy(cfg types.AgentConfig, launch plugins.LaunchContext) (flags []string, err error) {
	// Gemini CLI splits the flag's value at commas. A path relative to its folder may avoid them.
	dir := launch.Dir
	if relative, err := filepath.Rel(cfg.Workdir, dir); err == nil && strings.Contains(dir, ",") {
		dir = relative
	}
	if strings.Contains(dir, ",") {
		return nil, fmt.Errorf("it cannot take a path with a comma, as in %s; move the project", launch.Dir)
	}
	// Any --policy flag replaces the user's policies, so those are passed too.
	if !kit.HasFlag(cfg.Args, "--policy") {
		for _, path := range userPolicies(cfg.Workdir, launch.Getenv) {
			flags = append(flags, "--policy", path)
		}
	}
	flags = append(flags, "--policy", filepath.Join(dir, policyFile))
	_, err = writeFile(launch, policyFile, tierPolicy(cfg))
	return flags, err
}

// writeFile writes a file into the agent's private folder. It is executable, as some are scripts.
func writeFile(launch plugins.LaunchContext, name, content string) (path string, err error) {
	return kit.WriteFile(launch.Dir, name, content, 0o700)
}
