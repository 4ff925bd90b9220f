package dash

import (
	"context"
	"errors"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"crux/internal/api"
)

// callTimeout ends a call that a stuck supervisor never answers.
const callTimeout = 30 * time.Second

func isOutage(err error) bool {
	return errors.Is(err, api.ErrNoSupervisor) || errors.Is(err, api.ErrLost)
}

// call makes an API call in the background, and then runs then with its result in Bubble Tea's loop.
func call[In, Out any](m *model, c api.Call[In, Out], in In, then func(Out, error)) {
	m.commands = append(m.commands, func() tea.Msg {
		ctx, cancel := context.WithTimeout(m.ctx, callTimeout)
		defer cancel()
		out, err := c.Do(ctx, m.client, in)
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("the supervisor has not answered; `crux doctor` may say why")
		}
		return func() { then(out, err) }
	})
}

// callAndReport makes an API call, and shows done or the error.
func callAndReport[In, Out any](m *model, c api.Call[In, Out], in In, done string) {
	callAndDescribe(m, c, in, func(Out) string { return done })
}

// callAndDescribe is callAndReport for a report that depends on the result.
func callAndDescribe[In, Out any](m *model, c api.Call[In, Out], in In, describe func(Out) string) {
	if m.offlineErr != nil { // what is on screen may be long out of date
		m.warn("Not done: %v", m.offlineErr)
		return
	}
	call(m, c, in, func(out Out, err error) {
		if err != nil {
			m.warn("%v", err)
		} else {
			m.inform("%s", describe(out))
		}
	})
}

// withAgent returns a key's action that runs do on the selected agent.
func (m *model) withAgent(do func(api.Agent)) func() {
	return func() {
		if agent, ok := m.agent(m.current.selectedAgent()); ok {
			do(agent)
		} else {
			m.warn("No agent is selected.")
		}
	}
}

func (m *model) interrupt(agent api.Agent) {
	done := "Asked " + agent.Name + " to stop its turn. Continue in its pane, or cancel its message with u."
	callAndReport(m, api.Interrupt, api.AgentRequest{Name: agent.Name}, done)
}

func (m *model) togglePause(agent api.Agent) {
	if agent.Paused {
		m.resume(agent)
	} else {
		callAndReport(m, api.Pause, api.AgentRequest{Name: agent.Name}, agent.Name+" gets no new message until you resume it.")
	}
}

func (m *model) resume(agent api.Agent) {
	resume := func() {
		done := when(agent.Interrupted != "", "Cancelled "+agent.Interrupted+". ") + agent.Name + " takes messages again."
		callAndReport(m, api.Resume, api.AgentRequest{Name: agent.Name}, done)
	}
	if agent.Interrupted == "" {
		resume()
		return
	}
	interrupted := takeSnapshot(agent.Name, func() string {
		now, _ := m.agent(agent.Name)
		return now.Interrupted
	})
	question := fmt.Sprintf("Resume %s? That cancels %s, which was interrupted. A turn in its pane completes it instead.",
		agent.Name, agent.Interrupted)
	m.confirmUnlessChanged(interrupted, question, resume)
}

func (m *model) restart(agent api.Agent) {
	m.confirm("Restart "+agent.Name+"? A message in the middle of its turn fails.", func() {
		callAndReport(m, api.Restart, api.AgentRequest{Name: agent.Name}, agent.Name+" is starting again.")
	})
}

// showPane takes the person to an agent's pane. It needs only tmux, so it works while the supervisor is down.
func (m *model) showPane(agent api.Agent) {
	onReturn := func(err error) tea.Msg {
		return func() {
			if err != nil {
				m.warn("Cannot show %s: %v", agent.Name, err)
			}
		}
	}
	switch {
	case agent.Node != "":
		m.warn("%s runs on the node %s; `crux attach %[1]s` works there.", agent.Name, agent.Node)
	case agent.Pane == "":
		m.warn("%s has no pane now.", agent.Name)
	case m.panes.isAttached():
		m.commands = append(m.commands, func() tea.Msg { return onReturn(m.panes.Show(agent.Pane)) })
	default:
		attach := m.panes.AttachCommand(m.team.Tmux.Socket, m.team.Project, agent.Pane)
		m.commands = append(m.commands, tea.ExecProcess(attach, onReturn))
	}
}

func (m *model) quitLabel() string {
	if m.panes.isAttached() {
		return "leave"
	}
	return "quit"
}

func (m *model) quit() {
	quit := func() { m.commands = append(m.commands, tea.Quit) }
	if len(m.drafts) > 0 || m.sending > 0 {
		m.confirm("You have a message that is not sent yet. Leave all the same?", quit)
	} else {
		quit()
	}
}
