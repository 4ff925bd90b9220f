package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

const binary = "claude"

// inheritedVariables are set when crux itself was started from Claude Code. With them, an agent
// would behave as a child of that session.
var inheritedVariables = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS", "CLAUDE_CODE_SESSION_ATTENDED",
	"CLAUDE_CODE_SESSION_ID", "CLAUDE_EFFORT", "CLAUDE_PID", projectVariable,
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

// Launch returns the command with hooks, tools and a session. It writes only under launch.Dir.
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
	var alwaysAsk []string
	if launch.Sandbox != nil {
		added, err := p.setup.sandboxSettings(launch)
		if err != nil {
			return plugins.Command{}, err
		}
		p.setup.fromArgs = merge(p.setup.fromArgs, added)
		alwaysAsk = p.setup.askPatterns()
	}
	if err := p.writeFiles(launch, cfg.Allow, resumed); err != nil {
		return plugins.Command{}, fmt.Errorf("write Claude Code's launch files: %w", err)
	}
	return plugins.Command{
		Path: binary,
		// The user's arguments come last, so that they win, and because they may end in a prompt.
		Args: append(p.flags, p.args...),
		// A single Left arrow opens the list of sessions, where a paste would start another session.
		Env:        map[string]string{"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"},
		Unset:      slices.Clone(inheritedVariables),
		Session:    session,
		Notice:     strings.Join(p.setup.restrictions(launch.Tools), ". "),
		NoTools:    !p.setup.hasTools(launch.Tools),
		SubmitKeys: keys,
		NeedsProof: launch.Sandbox != nil,
		AlwaysAsk:  alwaysAsk,
	}, nil
}

// launchPlan collects the parts of a command line. Claude Code takes only the last of a repeated
// flag, so the user's settings and instructions are merged with crux's.
type launchPlan struct {
	flags        []string // added by crux
	args         []string // given by the user
	instructions string
	setup        setup
}

func newLaunchPlan(cfg types.AgentConfig, getenv func(string) string) (p launchPlan, err error) {
	p.setup, err = readSetup(cfg, getenv)
	if err != nil {
		return p, err
	}
	p.flags, err = p.setup.tierFlags()
	if err != nil {
		return p, err
	}
	if cfg.Model != "" {
		p.flags = append(p.flags, "--model", cfg.Model)
	}
	var text, file string
	text, p.args = kit.CutFlag(cfg.Args, "--append-system-prompt")
	file, p.args = kit.CutFlag(p.args, "--append-system-prompt-file")
	var fromFile []byte
	if file != "" {
		fromFile, err = os.ReadFile(kit.ResolvePath(cfg.Workdir, file))
		if err != nil {
			return p, fmt.Errorf("--append-system-prompt-file in args: %w", err)
		}
	}
	parts := slices.DeleteFunc([]string{cfg.Instructions, string(fromFile), text}, func(part string) bool { return part == "" })
	p.instructions = strings.Join(parts, "\n\n")
	return p, nil
}

// chooseSession adds the flag that resumes a session or starts a new one. Claude Code exits on
// --resume without a conversation, and on --session-id with any transcript, even an empty one.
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
		session = uuid.NewString()
	}
	p.flags = append(p.flags, "--session-id", session)
	return session, false
}

// writeFiles writes the settings, instructions and MCP config, and adds the flags that name them.
func (p *launchPlan) writeFiles(launch plugins.LaunchContext, allow []string, resumed bool) error {
	var writeErr error
	write := func(name, content string) string {
		path, err := kit.WriteFile(launch.Dir, name, content, 0o600)
		writeErr = cmp.Or(writeErr, err)
		return path
	}
	merged, err := p.setup.fromArgs.forLaunch(launch, allow)
	if err != nil {
		return err
	}
	_, p.args = kit.CutFlag(p.args, "--settings")
	p.flags = append(p.flags, "--settings", write("claude-settings.json", merged))
	instructionsPath := write("claude-instructions.md", p.instructions)
	if p.instructions != "" {
		p.flags = append(p.flags, "--append-system-prompt-file", instructionsPath)
	}
	if len(launch.Tools) > 0 && p.setup.serverBan(launch.Tools) == "" {
		tools, err := toolsConfig(launch)
		if err != nil {
			return err
		}
		// Unlike the other flags, this one is combined with the user's.
		p.flags = append(p.flags, "--mcp-config="+write("claude-tools.json", tools))
	}
	const firstFile = "claude-first-instructions.md"
	if !resumed {
		write(firstFile, p.instructions)
		return writeErr
	}
	// A resumed conversation keeps the system prompt that it began with, unless this flag is given.
	first, _ := os.ReadFile(filepath.Join(launch.Dir, firstFile))
	if string(first) != p.instructions {
		p.flags = append(p.flags, "--system-prompt-snapshot", "off")
	}
	return writeErr
}
