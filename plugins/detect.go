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
	obs := read(types.ParseScreen(paneContent))
	return obs.Idle && !obs.Draft
}

// DetectBusy reports whether a turn is running.
func (read Detector) DetectBusy(paneContent string) bool {
	return read(types.ParseScreen(paneContent)).State == types.StateBusy
}

// DetectError returns the error in which the last turn ended.
func (read Detector) DetectError(paneContent string) (string, bool) {
	obs := read(types.ParseScreen(paneContent))
	if obs.State != types.StateError {
		return "", false
	}
	return obs.Detail, true
}

// DetectRateLimit reports a limit, and how long it lasts if the screen says so.
func (read Detector) DetectRateLimit(paneContent string) (time.Duration, bool) {
	obs := read(types.ParseScreen(paneContent))
	if obs.State != types.StateRateLimited {
		return 0, false
	}
	now := time.Now()
	if reset, ok := ResetTime(obs.Detail, now); ok {
		return max(reset.Sub(now), 0), true
	}
	return 0, true
}
