package pluginloader

import (
	"cmp"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
	"crux/plugins"
)

// Plugin is an AgentPlugin with a stand-in for each optional interface that it lacks.
type Plugin struct {
	plugins.AgentPlugin
	plugins.Reader
	judge
	plugins.Launcher
	plugins.Hooked
	plugins.Recorded
	plugins.Locator
	plugins.Metered
	plugins.Checker
	plugins.Advisor
	plugins.Connected
	// Traits has every default filled in.
	Traits plugins.Traits
	// OwnSettle says that Traits.Settle is the plugin's own, and no default.
	OwnSettle bool
	// Script is set if the agent is reached through the Lua connector of that name.
	Script string
}

// judge lets Plugin embed the interface without the field hiding its method.
type judge = plugins.Judge

// lift completes a plugin.
func lift(plugin plugins.AgentPlugin) Plugin {
	lifted := Plugin{
		AgentPlugin: plugin,
		Reader:      own[plugins.Reader](plugin),
		judge:       own[plugins.Judge](plugin),
		Launcher:    own[plugins.Launcher](plugin),
		Hooked:      own[plugins.Hooked](plugin),
		Recorded:    own[plugins.Recorded](plugin),
		Locator:     own[plugins.Locator](plugin),
		Metered:     own[plugins.Metered](plugin),
		Checker:     own[plugins.Checker](plugin),
		Advisor:     own[plugins.Advisor](plugin),
		Connected:   own[plugins.Connected](plugin),
		Traits:      own[plugins.Describer](plugin).Traits(),
	}
	traits := &lifted.Traits
	lifted.OwnSettle = traits.Settle != 0
	traits.Settle = cmp.Or(traits.Settle, 25*time.Millisecond)
	traits.Backoff = cmp.Or(traits.Backoff, 30*time.Second)
	if traits.InterruptKeys == nil {
		traits.InterruptKeys = []string{"C-c"}
	}
	if traits.ClearKeys == nil {
		traits.ClearKeys = []string{"C-u"}
	}
	return lifted
}

// own returns the plugin's own implementation of T, or else the plain one.
func own[T any](plugin plugins.AgentPlugin) T {
	if implementation, ok := plugin.(T); ok {
		return implementation
	}
	return any(plain{plugin}).(T)
}

// plain implements every optional interface from the nine methods alone.
type plain struct{ plugins.AgentPlugin }

func (p plain) Read(screen types.Screen) types.Observation {
	content, row := p.text(screen)
	last := content[strings.LastIndexByte(content, '\n')+1:]
	seen := types.Observation{State: types.StateUnknown, Rule: "no Detect method matches", Evidence: []string{last}}
	if p.DetectBusy(content) {
		seen.State = types.StateBusy
		seen.Rule = "DetectBusy"
		return seen
	}
	if p.DetectReady(content) {
		seen.State = types.StateReady
		seen.Rule = "DetectReady"
		seen.Idle = true
		seen.Row = row
	} else {
		seen.Detail = `no prompt; the last line is "` + last + `"`
	}
	if _, limited := p.DetectRateLimit(content); limited {
		seen.State = types.StateRateLimited
		seen.Rule = "DetectRateLimit"
	} else if message, failed := p.DetectError(content); failed {
		seen.State = types.StateError
		seen.Rule = "DetectError"
		seen.Detail = message
	}
	return seen
}

// text returns the screen up to its last line of text, and that line's row. It
// puts back a space that tmux trimmed from the prompt, unless the cursor rules one out.
func (p plain) text(screen types.Screen) (content string, row int) {
	content = strings.TrimRight(screen.Text(), " \n")
	row = strings.Count(content, "\n")
	last := content[strings.LastIndexByte(content, '\n')+1:]
	cursor := screen.Cursor
	if (cursor == nil || cursor.Y == row && cursor.X > (&runewidth.Condition{}).StringWidth(last)) && p.DetectReady(content+" ") {
		content += " "
	}
	return content, row
}

func (p plain) Judge(output string) plugins.Outcome {
	parsed, err := p.ParseOutput(output)
	outcome := plugins.Outcome{Ending: types.EndAnswered, Reply: parsed.Text}
	if wait, limited := p.DetectRateLimit(output); limited {
		outcome.Ending = types.EndLimited
		outcome.Wait = wait
		outcome.Error = output[strings.LastIndexByte(output, '\n')+1:]
	} else if message, failed := p.DetectError(output); failed {
		outcome.Ending = types.EndFailed
		outcome.Error = message
	} else if err != nil {
		outcome.Ending, outcome.Reply, outcome.Error = types.EndFailed, output, "cannot read the reply: "+err.Error()
	}
	return outcome
}

func (p plain) Launch(cfg types.AgentConfig, _ plugins.LaunchContext) (plugins.Command, error) {
	path, args, err := p.LaunchCmd(cfg)
	return plugins.Command{Path: path, Args: args}, err
}

func (plain) Traits() plugins.Traits { return plugins.Traits{} }

func (plain) ReadHook([]byte) (plugins.Signal, bool) { return plugins.Signal{}, false }

func (plain) TurnSince(string, time.Time, func(string) string) (plugins.Outcome, bool) {
	return plugins.Outcome{}, false
}

func (plain) CurrentSession(plugins.Probe) (string, bool) { return "", false }

func (plain) Usage(string, func(string) string) (types.Usage, bool) { return types.Usage{}, false }

func (plain) Check(types.AgentConfig) []string { return nil }

func (plain) Advise(types.AgentConfig, func(string) string) []string { return nil }

func (plain) Connector() string { return "" }
