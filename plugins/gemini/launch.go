package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const binary = "gemini"

// LaunchCmd gives the command without hooks, tools, instructions or a session. As it
// writes no policy, a readonly agent asks where it would otherwise refuse.
func (Plugin) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	flags, err := baseFlags(cfg)
	return binary, append(flags, cfg.Args...), err
}

// baseFlags leaves out what the user's arguments set, as a repeated flag is an error.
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

// Launch gives the whole command. Outside context.Dir it writes only crux's entry
// in the project's settings.
func (Plugin) Launch(cfg types.AgentConfig, context plugins.LaunchContext) (plugins.Command, error) {
	if context.Getenv == nil {
		context.Getenv = kit.ConfiguredEnv(cfg)
	}
	flags, err := baseFlags(cfg)
	if err != nil {
		return plugins.Command{}, err
	}
	command := plugins.Command{Path: binary, Env: map[string]string{hookVariable: "true"}, Unset: []string{"GEMINI_CLI"}}
	if context.Hook != nil || context.Tools != nil {
		if command.Notice, err = addEntry(cfg.Workdir, context); err != nil {
			return plugins.Command{}, err
		}
	}
	if context.Tools != nil {
		command.Env[programVariable] = context.Tools[0]
	}
	if context.Hook != nil {
		command.Env[hookVariable] = kit.ShellQuote([]string{"/bin/sh", filepath.Join(context.Dir, hookFile)})
	}
	if !readSettings(userFile(context.Getenv)).UI.HideBanner && !readSettings(projectFile(cfg.Workdir)).UI.HideBanner {
		command.Env["CLI_TITLE"] = bannerTitle
	}
	fileFlags, err := writeFiles(cfg, context)
	if err != nil {
		return plugins.Command{}, fmt.Errorf("write Gemini CLI's launch files: %w", err)
	}
	session, args := chooseSession(cfg, context)
	command.Session, command.Args = session, slices.Concat(flags, fileFlags, args)
	return command, nil
}

// chooseSession returns the user's arguments, after a flag that names the session.
func chooseSession(cfg types.AgentConfig, context plugins.LaunchContext) (session string, args []string) {
	if kit.HasFlag(cfg.Args, "--resume", "-r", "--session-file") {
		return "", cfg.Args // the user's choice; the first turn will name it
	}
	given, args := kit.CutFlag(cfg.Args, "--session-id")
	folders := chatFoldersOf(cfg.Workdir, context.Getenv)
	for _, session := range []string{context.Session, given} {
		if resumable(findTranscript(folders, session)) {
			return session, append([]string{"--resume", session}, args...)
		}
	}
	if session = given; given == "" || findTranscript(folders, given) != "" {
		session = kit.NewUUID()
	}
	return session, append([]string{"--session-id", session}, args...)
}

const (
	hookFile   = "gemini-hook.sh"
	policyFile = "gemini-policy.toml"
	// Gemini CLI reads the GEMINI.md of each folder in its workspace, also after
	// /clear. The agent can write there, so the folder holds nothing else.
	instructionsDir = "gemini-instructions"
)

// writeFiles writes what one launch needs, and returns the flags that name it.
func writeFiles(cfg types.AgentConfig, context plugins.LaunchContext) (flags []string, err error) {
	// Gemini CLI splits these flags at commas, which the path from its folder may not have.
	dir := context.Dir
	if relative, err := filepath.Rel(cfg.Workdir, dir); err == nil && strings.Contains(dir, ",") {
		dir = relative
	}
	if strings.Contains(dir, ",") {
		return nil, fmt.Errorf("it cannot take a path with a comma, as in %s; move the project", context.Dir)
	}
	// One --policy would replace all of the user's own.
	if !kit.HasFlag(cfg.Args, "--policy") {
		for _, path := range userPolicies(cfg.Workdir, context.Getenv) {
			flags = append(flags, "--policy", path)
		}
	}
	flags = append(flags, "--policy", filepath.Join(dir, policyFile))
	if cfg.Instructions != "" {
		flags = append(flags, "--include-directories", filepath.Join(dir, instructionsDir))
	}
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(context.Dir, name), []byte(content), 0o600)
	}
	return flags, cmp.Or(
		os.MkdirAll(filepath.Join(context.Dir, instructionsDir), 0o700),
		write(filepath.Join(instructionsDir, "GEMINI.md"), cfg.Instructions),
		write(policyFile, policy(cfg)),
		write(hookFile, hookScript(context)))
}

// hookScript records every event, and recalls the agent's open work where it has
// lost it. Gemini CLI drops what a hook prints on /clear and /compress, and forgets
// a turn whose tool was refused, which is the one turn with no AfterAgent. In
// those cases a marker leaves the recall to the next prompt.
func hookScript(context plugins.LaunchContext) string {
	orTrue := func(argv []string) string { return cmp.Or(kit.ShellQuote(argv), "true") }
	return fmt.Sprintf(`# A Gemini CLI that the agent itself has started is not the agent.
[ -z "$GEMINI_CLI" ] || exit 0
event=$(cat)
marker=%s
recall() { printf %%s "$event" | %s; }
printf %%s "$event" | %s
case $event in
*'"source":"clear"'* | *'"hook_event_name":"PreCompress"'*) : >"$marker" ;;
*'"hook_event_name":"SessionStart"'*) rm -f "$marker"; recall ;;
*'"hook_event_name":"BeforeAgent"'*) [ ! -e "$marker" ] || recall; : >"$marker" ;;
*) rm -f "$marker" ;;
esac
`, kit.ShellQuote([]string{filepath.Join(context.Dir, "gemini-recall")}), orTrue(context.Recall), orTrue(context.Hook))
}
