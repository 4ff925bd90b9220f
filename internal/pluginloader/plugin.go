package pluginloader

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
	"crux/plugins"
)

// Plugin is an AgentPlugin that implements every optional interface, with a default for each
// that the adapter lacks.
type Plugin struct {
	plugins.AgentPlugin
	plugins.Reader
	plugins.Worker
	judge
	plugins.Launcher
	plugins.Hooked
	plugins.Recorded
	plugins.Locator
	plugins.Metered
	plugins.Checker
	plugins.Advisor
	plugins.Connected
	// Confiner is nil for a plugin whose whole program has to be confined.
	Confiner plugins.Confiner
	// Traits has every default filled in.
	Traits plugins.Traits
	// HasCustomSettle means that the plugin set Traits.Settle, which is thus not the default.
	HasCustomSettle bool
	// Script is set if the agent is reached through the Lua connector of that name.
	Script string
}

// judge lets Plugin embed the interface without the field hiding its method.
type judge = plugins.Judge

// withDefaults fills in the interfaces and traits that a plugin leaves out.
func withDefaults(plugin plugins.AgentPlugin) Plugin {
	complete := Plugin{
		AgentPlugin: plugin,
		Reader:      implementationOf[plugins.Reader](plugin),
		Worker:      implementationOf[plugins.Worker](plugin),
		judge:       implementationOf[plugins.Judge](plugin),
		Launcher:    implementationOf[plugins.Launcher](plugin),
		Hooked:      implementationOf[plugins.Hooked](plugin),
		Recorded:    implementationOf[plugins.Recorded](plugin),
		Locator:     implementationOf[plugins.Locator](plugin),
		Metered:     implementationOf[plugins.Metered](plugin),
		Checker:     implementationOf[plugins.Checker](plugin),
		Advisor:     implementationOf[plugins.Advisor](plugin),
		Connected:   implementationOf[plugins.Connected](plugin),
		Traits:      implementationOf[plugins.Describer](plugin).Traits(),
	}
	complete.Confiner, _ = plugin.(plugins.Confiner)
	traits := &complete.Traits
	complete.HasCustomSettle = traits.Settle != 0
	traits.Settle = cmp.Or(traits.Settle, 25*time.Millisecond)
	traits.Backoff = cmp.Or(traits.Backoff, 30*time.Second)
	if traits.InterruptKeys == nil {
		traits.InterruptKeys = []string{"C-c"}
	}
	if traits.ClearKeys == nil {
		traits.ClearKeys = []string{"C-u"}
	}
	return complete
}

// implementationOf returns the plugin's implementation of the interface T, or else the
// fallback's.
func implementationOf[T any](plugin plugins.AgentPlugin) T {
	if implementation, ok := plugin.(T); ok {
		return implementation
	}
	return any(fallback{plugin}).(T)
}

// fallback implements every optional interface with only the methods of AgentPlugin.
type fallback struct{ plugins.AgentPlugin }

func (p fallback) Read(screen types.Screen) types.Observation {
	content, row := p.text(screen)
	last := content[strings.LastIndexByte(content, '\n')+1:]
	obs := types.Observation{State: types.StateUnknown, Rule: "no Detect method matches", Evidence: []string{last}}
	if p.DetectBusy(content) {
		obs.State = types.StateBusy
		obs.Rule = "DetectBusy"
		return obs
	}
	if p.DetectReady(content) {
		obs.State = types.StateReady
		obs.Rule = "DetectReady"
		obs.Idle = true
		obs.Row = row
	} else {
		obs.Detail = `no prompt; the last line is "` + last + `"`
	}
	if _, limited := p.DetectRateLimit(content); limited {
		obs.State = types.StateRateLimited
		obs.Rule = "DetectRateLimit"
	} else if message, failed := p.DetectError(content); failed {
		obs.State = types.StateError
		obs.Rule = "DetectError"
		obs.Detail = message
	}
	return obs
}

// text returns the screen up to its last line of text, and that line's row. tmux trims the space
// that ends a prompt, so text puts it back, unless the cursor shows that there was none.
func (p fallback) text(screen types.Screen) (content string, row int) {
	content = strings.TrimRight(screen.Text(), " \n")
	row = strings.Count(content, "\n")
	last := content[strings.LastIndexByte(content, '\n')+1:]
	cursor := screen.Cursor
	mayEndInSpace := cursor == nil || cursor.Y == row && cursor.X > (&runewidth.Condition{}).StringWidth(last)
	if mayEndInSpace && p.DetectReady(content+" ") {
		content += " "
	}
	return content, row
}

// Work leaves out the lines by which the plugin knows its state, since a spinner is among those.
func (p fallback) Work(screen types.Screen) []string {
	evidence := implementationOf[plugins.Reader](p.AgentPlugin).Read(screen).Evidence
	return slices.DeleteFunc(strings.Split(screen.Text(), "\n"), func(line string) bool { return slices.Contains(evidence, line) })
}

func (p fallback) Judge(output string) plugins.Outcome {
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
		outcome.Ending = types.EndFailed
		outcome.Reply = output
		outcome.Error = "cannot read the reply: " + err.Error()
	}
	return outcome
}

func (p fallback) Launch(cfg types.AgentConfig, _ plugins.LaunchContext) (plugins.Command, error) {
	path, args, err := p.LaunchCmd(cfg)
	return plugins.Command{Path: path, Args: args}, err
}

func (fallback) Traits() plugins.Traits { return plugins.Traits{} }

func (fallback) ReadHook([]byte) (plugins.Signal, bool) { return plugins.Signal{}, false }

func (fallback) TurnSince(string, time.Time, func(string) string) (plugins.Outcome, bool) {
	return plugins.Outcome{}, false
}

func (fallback) CurrentSession(plugins.Probe) (string, bool) { return "", false }

func (fallback) Usage(string, func(string) string) (types.Usage, bool) { return types.Usage{}, false }

func (fallback) Check(types.AgentConfig) []string { return nil }

func (fallback) Advise(types.AgentConfig, func(string) string) []string { return nil }

func (fallback) Connector() string { return "" }
