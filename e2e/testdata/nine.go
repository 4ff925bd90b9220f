package pluginloader

import (
	"strings"
	"time"

	"crux/pkg/types"
)

// nine is an adapter with the nine methods and nothing more.
type nine struct{}

func (nine) Name() string                           { return "nine" }
func (nine) Capabilities() []types.Capability       { return []types.Capability{types.CapFileEditing} }
func (nine) DetectReady(pane string) bool           { return strings.HasSuffix(pane, "\n> ") || pane == "> " }
func (nine) DetectBusy(string) bool                 { return false }
func (nine) FormatMessage(msg types.Message) string { return "say " + msg.Text }

func (nine) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	return cfg.Args[0], cfg.Args[1:], nil
}

func (nine) DetectError(pane string) (string, bool) {
	_, message, found := strings.Cut(pane, "Oops: ")
	return message, found
}

func (nine) DetectRateLimit(pane string) (time.Duration, bool) {
	return time.Hour, strings.Contains(pane, "slow down")
}

func (nine) ParseOutput(pane string) (types.AgentOutput, error) {
	return types.AgentOutput{Text: strings.ToUpper(pane)}, nil
}
