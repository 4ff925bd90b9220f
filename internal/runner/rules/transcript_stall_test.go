package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
)

// stallScene is the part of a scene that its commands about stalls keep.
type stallScene struct {
	effort       Effort
	measurements int
	// frame counts the screens that have been drawn, and printed is the output so far.
	frame   int
	printed string
	// stalledAt is that of the last status, and began is when the current command did.
	stalledAt, began time.Time
}

// doStall plays the commands about stalls, and reports whether it knows the command. Those that let time pass
// take each step that the rules ask for. A change of StalledAt is printed with the time into the command.
//
//	stall_timeout TIME
//	silent TIME           the screen stays as it is
//	draws TIME SCREEN     the screen is drawn over itself; {spinner}, {clock}, {n}, {word} and {dots} change each time
//	prints TIME TEXT      the same, but each text is added to the last
//	measured              print how often Effort has been measured
//
// Flags: building and idling, for commands that use much and little CPU; thinking, for a transcript that grows;
// team, for a wait in one of crux's tools; and those of look.
func (s *scene) doStall(command string, args []string) bool {
	switch command {
	case "stall_timeout":
		s.m.settings.Config.StallTimeout = s.duration(args[0])
		s.m.settings.Config.TurnTimeout = 0
	case "silent":
		s.pass(args, func() {})
	case "draws":
		s.pass(args, func() { s.show(types.StateBusy, s.nextFrame(args[1])) })
	case "prints":
		s.pass(args, func() {
			s.printed += s.nextFrame(args[1])
			s.show(types.StateBusy, s.printed)
		})
	case "measured":
		s.got = append(s.got, fmt.Sprint(s.measurements, " times"))
	default:
		return false
	}
	return true
}

func (s *scene) nextFrame(template string) string {
	s.frame++
	return strings.NewReplacer(
		"{spinner}", string([]rune("⠋⠙⠹|/")[s.frame%5]),
		"{clock}", (time.Duration(s.frame) * time.Second).String(),
		"{n}", fmt.Sprint(s.frame),
		"{word}", string([]rune{'a' + rune(s.frame%26), 'a' + rune(s.frame/26%26), 'a' + rune(s.frame/676)}),
		"{dots}", strings.Repeat(".", s.frame%4),
	).Replace(template)
}

// pass lets the time in args[0] go by, and calls draw before each step.
func (s *scene) pass(args []string, draw func()) {
	end := s.obs.Now + s.duration(args[0])
	for s.obs.Now < end {
		delay := end - s.obs.Now
		if next := s.m.NextStepAt(); next > 0 {
			delay = min(delay, max(next-s.obs.Now, time.Millisecond))
		}
		draw()
		switch {
		case slices.Contains(args, "building"):
			s.effort.CPU += delay / 2
		case slices.Contains(args, "idling"):
			s.effort.CPU += delay / 100
		case slices.Contains(args, "thinking"):
			s.effort.Tokens++
		}
		s.step(delay, args)
	}
}

// checkProgress does what the runner does before each step.
func (s *scene) checkProgress(flags []string) {
	s.m.BeginStep(s.obs.Now, s.obs.Wall)
	if !s.m.NeedsProgressCheck() {
		return
	}
	screen := types.Screen{Lines: s.obs.lines, Cursor: &types.Cursor{Y: s.obs.cursor.Row}}
	check := ProgressCheck{AwaitsTeam: slices.Contains(flags, "team")}
	if s.lines != nil {
		check.Screen = screen
	} else {
		check.Work = strings.Split(screen.Text(), "\n")
	}
	s.m.HandleProgressCheck(check, func() Effort {
		s.measurements++
		return s.effort
	})
}

func (s *scene) collectStall(stalledAt time.Time) {
	switch {
	case stalledAt.Equal(s.stalledAt):
	case stalledAt.IsZero():
		s.got = append(s.got, "not stalled")
	default:
		s.got = append(s.got, fmt.Sprint("stalled after ", (stalledAt.Sub(s.began)+maxCheckInterval).Truncate(30*time.Second)))
	}
	s.stalledAt = stalledAt
}
