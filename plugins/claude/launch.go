package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/plugins/internal/kit"

	"crux/pkg/types"
	"crux/plugins"
)

const binary = "claude"

// inheritedVariables is what a Claude Code that starts crux leaves in the environment.
// With it, an agent takes itself for that session's child.
var inheritedVariables = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS", "CLAUDE_CODE_SESSION_ATTENDED",
	"CLAUDE_CODE_SESSION_ID", "CLAUDE_EFFORT", "CLAUDE_PID",
}

// LaunchCmd writes no file, so its command has no hooks, tools, allowed commands or session.
func (Plugin) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	p, err := newLaunchPlan(cfg, kit.ConfiguredEnv(cfg))
	if err != nil {
		return "", nil, err
	}
	if p.instructions != "" {
		p.flags = append(p.flags, "--append-system-prompt", p.instructions)
	}
	return binary, append(p.flags, p.args...), nil
}

// Launch gives the command with hooks, tools and a session. It writes only under context.Dir.
func (Plugin) Launch(cfg types.AgentConfig, launch plugins.LaunchContext) (plugins.Command, error) {
	getenv := launch.Getenv
	if getenv == nil {
		getenv = kit.ConfiguredEnv(cfg)
	}
	p, err := newLaunchPlan(cfg, getenv)
	if err != nil {
		return plugins.Command{}, err
	}
	keys, err := submitKeys(getenv)
	if err != nil {
		return plugins.Command{}, err
	}
	session, resumed := p.chooseSession(launch.Session, getenv)
	if err := p.writeFiles(launch, cfg.Allow, resumed); err != nil {
		return plugins.Command{}, fmt.Errorf("write Claude Code's launch files: %w", err)
	}
	return plugins.Command{
		Path: binary,
		// The user's arguments come last, to win, and because they may end in a prompt.
		Args: append(p.flags, p.args...),
		// One Left arrow opens that view, where a paste would start another session.
		Env:        map[string]string{"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"},
		Unset:      slices.Clone(inheritedVariables),
		Session:    session,
		Notice:     strings.Join(p.setup.restrictions(launch.Tools), ". "),
		NoTools:    !p.setup.hasTools(launch.Tools),
		SubmitKeys: keys,
	}, nil
}

// launchPlan is a launch in the making. Claude Code takes only the last of a repeated
// flag, so the user's settings and instructions are merged with crux's.
type launchPlan struct {
	flags, args  []string // crux's and the user's
	instructions string
	setup        setup
}

func newLaunchPlan(cfg types.AgentConfig, getenv func(string) string) (p launchPlan, err error) {
	if p.setup, err = readSetup(cfg, getenv); err != nil {
		return p, err
	}
	if p.flags, err = p.setup.tierFlags(); err != nil {
		return p, err
	}
	if cfg.Model != "" {
		p.flags = append(p.flags, "--model", cfg.Model)
	}
	var text, file string
	text, p.args = kit.CutFlag(cfg.Args, "--append-system-prompt")
	file, p.args = kit.CutFlag(p.args, "--append-system-prompt-file")
	var filed []byte
	if file != "" {
		if filed, err = os.ReadFile(kit.ResolvePath(cfg.Workdir, file)); err != nil {
			return p, fmt.Errorf("--append-system-prompt-file in args: %w", err)
		}
	}
	parts := slices.DeleteFunc([]string{cfg.Instructions, string(filed), text}, func(part string) bool { return part == "" })
	p.instructions = strings.Join(parts, "\n\n")
	return p, nil
}

// chooseSession resumes only a session that can be: Claude Code exits on --resume
// without a conversation, and on --session-id with any transcript, even an empty one.
func (p *launchPlan) chooseSession(previous string, getenv func(string) string) (session string, resumed bool) {
	if kit.HasFlag(p.args, "--resume", "-r", "--continue", "-c", "--from-pr") {
		return "", true // the user's choice; the hook will name it
	}
	var given string
	given, p.args = kit.CutFlag(p.args, "--session-id")
	for _, session := range []string{previous, given} {
		if canResume(session, getenv) {
			p.flags = append(p.flags, "--resume", session)
			return session, true
		}
	}
	session = given
	if _, taken := findTranscript(given, getenv); taken || given == "" {
		session = kit.NewUUID()
	}
	p.flags = append(p.flags, "--session-id", session)
	return session, false
}

func (p *launchPlan) writeFiles(launch plugins.LaunchContext, allow []string, resumed bool) error {
	if err := os.MkdirAll(launch.Dir, 0o700); err != nil {
		return err
	}
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(launch.Dir, name), []byte(content), 0o600)
	}
	const settingsFile, instructionsFile, firstFile = "claude-settings.json", "claude-instructions.md", "claude-first-instructions.md"

	merged, err := p.setup.fromArgs.forLaunch(launch, allow)
	if err != nil {
		return err
	}
	_, p.args = kit.CutFlag(p.args, "--settings")
	p.flags = append(p.flags, "--settings", filepath.Join(launch.Dir, settingsFile))
	if p.instructions != "" {
		p.flags = append(p.flags, "--append-system-prompt-file", filepath.Join(launch.Dir, instructionsFile))
	}
	if len(launch.Tools) > 0 && p.setup.serverBan(launch.Tools) == "" {
		const toolsFile = "claude-tools.json"
		tools, err := toolsConfig(launch)
		if err = cmp.Or(err, write(toolsFile, tools)); err != nil {
			return err
		}
		// Unlike the other flags, this one adds up with the user's.
		p.flags = append(p.flags, "--mcp-config="+filepath.Join(launch.Dir, toolsFile))
	}
	// A conversation keeps the system prompt that it began with, unless told not to.
	if !resumed {
		err = write(firstFile, p.instructions)
	} else if first, _ := os.ReadFile(filepath.Join(launch.Dir, firstFile)); string(first) != p.instructions {
		p.flags = append(p.flags, "--system-prompt-snapshot", "off")
	}
	return cmp.Or(err, write(settingsFile, merged), write(instructionsFile, p.instructions))
}
