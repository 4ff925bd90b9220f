package task

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"crux/pkg/types"
)

// transcriptSteps has the steps of a transcript, by their verbs. A test file may add its own in an init function.
var transcriptSteps = map[string]func(s *session, a args){
	// team NAME:ROLE... [restart=POLICY] [kind=regex|interpreter] [context=keep] starts a new scene.
	"team": func(s *session, a args) {
		for _, word := range a.words {
			name, role, _ := strings.Cut(word, ":")
			agent := types.AgentConfig{
				Name: name, Role: role, Worktree: true, StallTimeout: 15 * time.Minute,
				Restart: types.RestartPolicy(a.options["restart"]), KeepContext: a.options["context"] == "keep",
			}
			kind := a.options["kind"]
			s.members = append(s.members, Member{AgentConfig: agent, IsIdle: true, IsRegexPlugin: kind != "", IsInterpreter: kind == "interpreter"})
		}
	},
	// work [review=ROLE] [retries=N] [hand_over_after=DURATION]
	"work": func(s *session, a args) {
		s.Work.Review = cmp.Or(a.options["review"], s.Work.Review)
		s.Work.Retries, _ = strconv.Atoi(cmp.Or(a.options["retries"], strconv.Itoa(s.Work.Retries)))
		s.Work.HandOverAfter = s.duration(cmp.Or(a.options["hand_over_after"], s.Work.HandOverAfter.String()))
	},
	// wait DURATION
	"wait": func(s *session, a args) {
		s.clock = s.clock.Add(s.duration(a.word(0)))
		for i, agent := range s.members {
			if !agent.ParkedUntil.IsZero() && !agent.ParkedUntil.After(s.clock) {
				s.members[i].ParkedUntil = time.Time{}
				s.members[i].IsHeld = false
			}
		}
	},
	// show ID... prints each task's status, agent and detail.
	"show": func(s *session, a args) {
		for _, id := range a.words {
			t := s.byID[id]
			s.printf("%s %s (%s) %s", id, t.Status, t.Agent, t.Detail)
		}
	},

	// What a person does.

	// add ID... [to=ADDRESS] [after=ID,...]
	"add": func(s *session, a args) {
		var plan types.Plan
		for _, id := range a.words {
			t := planned(id, strings.Fields(strings.ReplaceAll(a.options["after"], ",", " "))...)
			t.To = cmp.Or(a.options["to"], t.To)
			plan.Tasks = append(plan.Tasks, t)
		}
		_, err := s.Add(types.User, plan)
		s.printRefusal(err)
	},
	// retry ID [TEXT] [to=ADDRESS]
	"retry": func(s *session, a args) {
		if to := a.options["to"]; to != "" {
			s.printRefusal(s.Reassign(s.byID[a.word(0)], types.User, to, a.word(1)))
		} else {
			s.printRefusal(s.Retry(s.byID[a.word(0)], types.User, a.word(1)))
		}
	},
	// cancel ID
	"cancel": func(s *session, a args) { s.printRefusal(s.Cancel(s.byID[a.word(0)], types.User)) },
	// ask AGENT sends a plain message.
	"ask": func(s *session, a args) { _, _ = s.Send(types.User, a.word(0), "hello", "") },
	// types AGENT begins a turn in its pane.
	"types": func(s *session, a args) {
		s.member(a.word(0)).IsIdle = false
		s.member(a.word(0)).IsWorking = true
	},

	// What an agent does.

	// answers AGENT [REPLY]
	"answers": func(s *session, a args) {
		s.endTurn(a.word(0), types.StatusDone).Reply = cmp.Or(a.word(1), "done")
		s.member(a.word(0)).IsIdle = true
	},
	// fails AGENT FAILURE ends its turn, and leaves it not ready. FAILURE may also be "unconfirmed".
	"fails": func(s *session, a args) {
		m := s.endTurn(a.word(0), types.StatusFailed)
		m.Error = "oh no"
		if a.word(1) == string(types.StatusUnconfirmed) {
			m.Status = types.StatusUnconfirmed
		} else {
			m.Failure = types.Failure(a.word(1))
		}
	},
	// ready AGENT [conversation=new]
	"ready": func(s *session, a args) {
		agent := s.member(a.word(0))
		agent.IsIdle = true
		agent.IsWorking = false
		agent.IsDown = false
		agent.StalledAt = time.Time{}
		agent.RetryingSince = time.Time{}
		agent.IsConversationNew = a.options["conversation"] == "new"
	},
	// down AGENT says that it will not be restarted.
	"down": func(s *session, a args) {
		s.member(a.word(0)).IsDown = true
		s.member(a.word(0)).IsIdle = false
	},
	// stalls AGENT lets its stall_timeout pass.
	"stalls": func(s *session, a args) {
		s.clock = s.clock.Add(s.member(a.word(0)).StallTimeout)
		s.member(a.word(0)).StalledAt = s.clock
	},
	// parked AGENT DURATION parks it, as when a teammate has met the limit.
	"parked": parkAgent,
	// limited AGENT DURATION ends its turn at a usage limit.
	"limited": func(s *session, a args) {
		s.endTurn(a.word(0), types.StatusQueued)
		s.member(a.word(0)).IsIdle = true
		parkAgent(s, a)
	},
	// retrying AGENT says that it waits out a usage limit within its turn.
	"retrying": func(s *session, a args) { s.member(a.word(0)).RetryingSince = s.clock },

	// How a job ends.

	// listed ID FILE...
	"listed": func(s *session, a args) { s.endJob(a.word(0), stepListingWork, Result{changedFiles: a.words[1:]}) },
	// collected ID
	"collected": func(s *session, a args) { s.endJob(a.word(0), stepCollecting, Result{}) },
	// checked_out ID
	"checked_out": func(s *session, a args) { s.endJob(a.word(0), stepPreparingReview, Result{}) },
	// passes ID
	"passes": func(s *session, a args) { s.endJob(a.word(0), stepRunningGates, passedCheck) },
	// breaks ID
	"breaks": func(s *session, a args) { s.endJob(a.word(0), stepRunningGates, failedCheck) },
}

func parkAgent(s *session, a args) {
	agent := s.member(a.word(0))
	agent.ParkedUntil = s.clock.Add(s.duration(a.word(1)))
	agent.IsHeld = true
}
