// Package draft has the decisions of `crux plan`, which has an agent draft a plan from a spec.
//
//   - spec.go reads the spec, and prompt.go has what the agent is told.
//   - reply.go finds the plan in the agent's reply, and unwrap.go mends one that was read off a narrow screen.
//   - tidy.go writes it as YAML, and check.go lists its faults.
//
// The agent itself is the supervisor's: see supervisor/drafters.go.
package draft

import (
	"crux/internal/config"
	"crux/pkg/types"
)

// MaxReplies is how many replies an agent gets to arrive at a plan with no faults.
const MaxReplies = 4

// Project is what a plan has to fit.
type Project struct {
	Team []types.AgentConfig
	Work config.Work
	// Known are the tasks that exist already.
	Known []types.Task
}

// Draft is what an agent has made of a spec so far.
type Draft struct {
	// Text is a plan file. If the reply holds no plan that can be read, it is that reply.
	Text string
	// Tasks are the plan's. They are set only if it has no Faults.
	Tasks  []types.PlannedTask
	Faults []string
	// Replies counts the agent's replies.
	Replies int
	// hasPlan is false if Text is a reply.
	hasPlan bool
}

// Make asks an agent for a plan, and sends the faults back until there are none or MaxReplies are used up.
// ask takes one turn, always in the same conversation. After an error, the result is the draft so far.
func Make(spec Spec, p Project, ask func(prompt string) (reply string, err error)) (last Draft, err error) {
	prompt := firstPrompt(spec, p)
	for last.Replies < MaxReplies {
		reply, err := ask(prompt)
		if err != nil {
			return last, err
		}
		next := p.read(reply)
		next.Replies = last.Replies + 1
		prompt = faultsPrompt(next.Faults)
		if next.hasPlan || !last.hasPlan { // a faulty plan is worth more to the user than a reply with none
			last = next
		}
		last.Replies = next.Replies
		if len(last.Faults) == 0 {
			break
		}
	}
	return last, nil
}
