package task

import (
	"strings"

	"crux/pkg/types"
)

func init() {
	// shell AGENT says that it has turned out to be an interpreter.
	transcriptSteps["shell"] = func(s *session, a args) {
		s.member(a.word(0)).IsRegexPlugin = true
		s.member(a.word(0)).IsInterpreter = true
	}
	// issue ID [until=DURATION] is `crux run --issues`.
	transcriptSteps["issue"] = func(s *session, a args) {
		t := planned(a.word(0))
		t.Issue = 7
		options := types.RunOptions{Issues: "good first issue", To: "dev"}
		if until := a.options["until"]; until != "" {
			options.Until = s.clock.Add(s.duration(until))
		}
		_, err := s.Add(types.User, types.Plan{Tasks: []types.PlannedTask{t}, Run: &options})
		s.printRefusal(err)
	}
	// item ID HEADING,... adds an item of TODO.md.
	transcriptSteps["item"] = func(s *session, a args) {
		t := planned(a.word(0))
		t.Place = &types.Place{File: "TODO.md", Under: strings.Split(a.word(1), ",")}
		_, err := s.Add(types.User, types.Plan{Tasks: []types.PlannedTask{t}})
		s.printRefusal(err)
	}
}
