package supervisor

import (
	"fmt"

	"crux/pkg/types"
)

// pauseIfCopied pauses a team whose state was made for another folder and has open work,
// as in a copy of a project. That work must not run here until a person asks for it.
func (s *supervisor) pauseIfCopied() error {
	from := s.lock.InheritedFrom()
	if from == "" {
		return nil
	}
	counts, err := s.store.Counts()
	if err != nil {
		return err
	}
	if from != s.host.Project { // this is a copy, and the original keeps the conversations
		for _, a := range s.agents {
			a.runner.Forget()
		}
	}
	if counts.OpenMessages+counts.OpenTasks == 0 {
		s.lock.ClearInherited()
		return nil
	}
	s.unsaved = append(s.unsaved, step{retry: true, onStored: s.lock.ClearInherited, stage: func() {
		for _, a := range s.agents {
			s.router.Pause(a.spec.Agent.Name)
		}
		s.notify(types.CauseOther, "", fmt.Sprintf("the team is paused, as its open work was meant for another folder, at %s; "+
			"`crux resume AGENT` does it here, and `crux down` and `crux reset` drop it", from))
	}})
	return nil
}

// notifyStrayStates tells a team with no history about state folders whose project is gone.
// One may be this project's under an older path, as after a pull that has moved its folder.
func (s *supervisor) notifyStrayStates() {
	p := s.host.Project
	stray := p.OrphanedStates()
	if len(stray) == 0 {
		return
	}
	if counts, err := s.store.Counts(); err != nil || counts.Events > 0 {
		return
	}
	for root, state := range stray {
		s.notify(types.CauseOther, "", fmt.Sprintf("%s has left its history; "+
			"if it is this project, run `crux down && rm -r %s && mv %s %[2]s`",
			root, types.ShellWord(p.State()), types.ShellWord(state)))
	}
}
