package plugins

import (
	"time"

	"crux/pkg/types"
)

// Detector derives the four Detect methods of AgentPlugin from one function
// that reads a screen. An adapter that is a Reader embeds it.
type Detector func(types.Screen) types.Observation

// DetectReady reports whether the agent would take a message now.
func (read Detector) DetectReady(paneContent string) bool {
	seen := read(types.ParseScreen(paneContent))
	return seen.Idle && !seen.Draft
}

// DetectBusy reports whether a turn is running.
func (read Detector) DetectBusy(paneContent string) bool {
	return read(types.ParseScreen(paneContent)).State == types.StateBusy
}

// DetectError returns the error in which the last turn ended.
func (read Detector) DetectError(paneContent string) (string, bool) {
	seen := read(types.ParseScreen(paneContent))
	if seen.State != types.StateError {
		return "", false
	}
	return seen.Detail, true
}

// DetectRateLimit reports a limit, and how long it lasts if the screen says so.
func (read Detector) DetectRateLimit(paneContent string) (time.Duration, bool) {
	seen := read(types.ParseScreen(paneContent))
	if seen.State != types.StateRateLimited {
		return 0, false
	}
	now := time.Now()
	if reset, ok := ResetTime(seen.Detail, now); ok {
		return max(reset.Sub(now), 0), true
	}
	return 0, true
}
