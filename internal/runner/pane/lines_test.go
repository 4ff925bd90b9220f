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
		s.m.Started = false
		s.start(s.m.core, *s.kinds)
	case "shows":
		s.read(args[1])
		s.in.activity = proc.Activity(args[0])
		s.in.group = 1
		if slices.Contains(args, "child") {
			s.in.group = 2
		}
		s.in.terminal = proc.Terminal{Editing: true}
		if slices.Contains(args, "cooked") {
			s.in.terminal = proc.Terminal{LineLimit: 4095, Reprints: true}
		}
		s.step(0, args)
		// As the runner does, it looks again when the screen has settled, and when asked to.
		for span := s.m.traits.Settle; len(s.got) == 0 || strings.HasSuffix(s.got[len(s.got)-1], " taken"); span = 0 {
			if !s.step(span, args) {
				break
			}
		}
	case "ctrl-c":
		s.in.interrupts++
	case "settle":
		s.in.ownSettle = true
	default:
		s.Fatalf("no command %q", command)
	}
}

func (s *scene) read(text string) {
	screen := types.ParseScreen(text + "\n")
	screen.Cursor = &types.Cursor{X: len(text) - strings.LastIndexByte(text, '\n') - 1, Y: strings.Count(text, "\n")}
	screen.Width = 400
	s.in.seen = s.regex.Read(screen)
	s.in.lines = screen.Lines
	s.in.at = markOf(tmux.View{Screen: screen})
}
