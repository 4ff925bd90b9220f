package rules

import (
	"slices"
	"strings"

	"crux/generic"
	"crux/pkg/types"
)

// doLines plays the commands of a scene whose screens a real regex plugin reads.
//
//	program BINARY PATTERN  start over, with that ready_pattern
//	shows ACTIVITY SCREEN   observe a screen, and the program's Activity. Flags: cooked,
//	                        for a terminal with no line editor, and child, for another program in front
//	ctrl-c                  someone presses it
//	settle                  the plugin sets its own settle time
func (s *scene) doLines(command string, args []string) {
	switch command {
	case "program":
		var err error
		s.regex, err = generic.New(generic.Spec{Binary: args[0], Patterns: generic.Patterns{ReadyPattern: args[1]}})
		must(s.T, err)
		s.m.HasStarted = false
		s.m.machine = s.m.newMachine()
		s.useMachineOf(s.m.Agent)
	case "shows":
		s.read(args[1])
		s.obs.Activity = Activity(args[0])
		s.obs.Group = 1
		if slices.Contains(args, "child") {
			s.obs.Group = 2
		}
		s.obs.Terminal = Terminal{IsLineEditing: true}
		if slices.Contains(args, "cooked") {
			s.obs.Terminal = Terminal{LineLimit: 4095, CanReprint: true}
		}
		s.step(0, args)
		// Like the runner, step again when the screen has settled, and when the machine asks for it.
		for delay := s.m.settings.Traits.Settle; len(s.got) == 0 || strings.HasSuffix(s.got[len(s.got)-1], " taken"); delay = 0 {
			if !s.step(delay, args) {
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
	s.obs.cursor = cursorPosition(screen, 0)
}
