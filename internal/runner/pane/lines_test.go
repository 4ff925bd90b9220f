package pane

import (
	"slices"
	"strings"

	"crux/generic"
	"crux/internal/proc"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// doLines plays the commands of a scene whose screens a real regex plugin reads.
//
//	program BINARY PATTERN  start over, with that ready_pattern
//	shows ACTIVITY SCREEN   look, with what the system says of the program. Flags: cooked,
//	                        for a terminal with no line editor, and child, for another program in front
//	ctrl-c                  someone presses it
//	settle                  the plugin has set its own
func (s *scene) doLines(command string, args []string) {
	switch command {
	case "program":
		var err error
		s.regex, err = generic.New(generic.Spec{Binary: args[0], Patterns: generic.Patterns{ReadyPattern: args[1]}})
		must(s.T, err)
		s.m.HasStarted = false
		s.start(s.m.core, *s.kinds)
	case "shows":
		s.read(args[1])
		s.obs.Activity = proc.Activity(args[0])
		s.obs.Group = 1
		if slices.Contains(args, "child") {
			s.obs.Group = 2
		}
		s.obs.Terminal = proc.Terminal{Editing: true}
		if slices.Contains(args, "cooked") {
			s.obs.Terminal = proc.Terminal{LineLimit: 4095, Reprints: true}
		}
		s.step(0, args)
		// As the runner does, it looks again when the screen has settled, and when asked to.
		for span := s.m.traits.Settle; len(s.got) == 0 || strings.HasSuffix(s.got[len(s.got)-1], " taken"); span = 0 {
			if !s.step(span, args) {
				break
			}
		}
	case "ctrl-c":
		s.obs.Interrupts++
	case "settle":
		s.obs.HasCustomSettle = true
	default:
		s.Fatalf("no command %q", command)
	}
}

func (s *scene) read(text string) {
	screen := types.ParseScreen(text + "\n")
	screen.Cursor = &types.Cursor{X: len(text) - strings.LastIndexByte(text, '\n') - 1, Y: strings.Count(text, "\n")}
	screen.Width = 400
	s.obs.Seen = s.regex.Read(screen)
	s.obs.lines = screen.Lines
	s.obs.cursor = cursorPosition(tmux.View{Screen: screen})
}
