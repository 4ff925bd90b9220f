package generic

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// Plugin drives the program that a Spec describes.
type Plugin struct {
	plugins.Detector
	spec Spec
	// Each is nil if the Spec leaves it out, except ready.
	ready, busy, failure, limit, unreachable, blocked *regexp.Regexp
}

var (
	_ plugins.AgentPlugin = (*Plugin)(nil)
	_ plugins.Reader      = (*Plugin)(nil)
	_ plugins.Judge       = (*Plugin)(nil)
	_ plugins.Describer   = (*Plugin)(nil)
)

// New compiles a Spec.
func New(spec Spec) (*Plugin, error) {
	if spec.Binary == "" || spec.ReadyPattern == "" {
		return nil, errors.New("a regex plugin needs both binary and ready_pattern")
	}
	spec.ReadyLines = max(spec.ReadyLines, 1)
	spec.Backoff = cmp.Or(spec.Backoff, 30*time.Second)
	var problems []error
	compile := func(key, flags, pattern string) *regexp.Regexp {
		if pattern == "" {
			return nil
		}
		compiled, err := regexp.Compile(flags + pattern)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", key, err))
		}
		return compiled
	}
	const eachLine = "(?m)"
	p := &Plugin{
		spec:        spec,
		ready:       compile("ready_pattern", "", spec.ReadyPattern),
		busy:        compile("busy_pattern", "", spec.BusyPattern),
		blocked:     compile("blocked_pattern", "", spec.BlockedPattern),
		failure:     compile("error_pattern", eachLine, spec.ErrorPattern),
		limit:       compile("rate_limit_pattern", eachLine, spec.RateLimitPattern),
		unreachable: compile("unreachable_pattern", eachLine, spec.UnreachablePattern),
	}
	p.Detector = p.Read
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return p, nil
}

// Name returns the name for people to read.
func (p *Plugin) Name() string { return cmp.Or(p.spec.Name, p.spec.Binary) }

// LaunchCmd returns the program with the plugin's arguments, then the agent's.
func (p *Plugin) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	return p.spec.Binary, slices.Concat(p.spec.Args, cfg.Args), nil
}

// FormatMessage returns the text alone: the program may not be a language model.
func (p *Plugin) FormatMessage(msg types.Message) string { return msg.Text }

// Capabilities returns those that the Spec lists.
func (p *Plugin) Capabilities() []types.Capability { return slices.Clone(p.spec.Capabilities) }

// Traits returns the Spec's timings.
func (p *Plugin) Traits() plugins.Traits {
	return plugins.Traits{Settle: p.spec.Settle, Backoff: p.spec.Backoff}
}
