package pane

import (
	"time"

	"crux/internal/connector/host"
	"crux/internal/connector/session"
	"crux/pkg/types"
	"crux/plugins"
)

// hostCommand readies the agent's folder for a connector's host, and returns the
// command that runs it. The script is only read here: it runs in the pane.
func (r *Runner) hostCommand(agent types.AgentConfig, context plugins.LaunchContext) (plugins.Command, error) {
	script, err := r.host.Received.Find(r.spec.Plugin.Script, string(r.host.Project))
	if err != nil {
		return plugins.Command{}, err
	}
	// A worktree has moved. Some agents would go on with the conversation in its old folder.
	last, err := host.Load(r.dir)
	if err == nil && agent.Worktree && last.Settings.Dir != agent.Workdir {
		context.Session = ""
	}
	return plugins.Command{Path: r.host.Executable, Args: []string{"host", context.Dir}, Session: context.Session}, host.Prepare(r.dir, host.Setup{
		Name: agent.Name, Script: script, Brief: agent.Instructions,
		Settings: session.Settings{
			Dir: agent.Workdir, Permission: agent.Permission, Allow: agent.Allow, Interactive: true,
			Model: agent.Model, Args: agent.Args, Command: agent.Command, Browser: agent.Browser, Home: r.host.Project.Home(agent.Name),
			Resume: context.Session, Tools: context.Tools, Identity: context.Identity,
		},
	})
}

// stepConnector is one look at a connector's host.
func (r *Runner) stepConnector(m *ConnectorMachine) (again bool, err error) {
	r.readSpool(false)
	order := m.step(r.clock.now(), time.Now())
	if m.HasIgnoredStop() {
		r.restart("crux, as its turn did not stop", false)
		return true, nil
	}
	if order == nil {
		return false, nil
	}
	// After a crash of the machine, only a synced record shows that a message may have gone in.
	err = r.flush(order.Deliver != nil)
	if err == nil || order.Deliver == nil {
		err = host.Give(r.dir, m.HostStatus.PID, *order)
	}
	if err != nil {
		m.HandleOrderError()
	}
	return true, err
}

// readSpool takes in all that the agent has reported. A host that crux has just
// ended may have seen its own session die first, which is no failure of the turn's.
func (r *Runner) readSpool(ended bool) {
	switch m := r.machine.(type) {
	case *FullScreenMachine:
		for _, s := range r.readSignals() {
			m.handleSignal(s)
		}
	case *ConnectorMachine:
		var entries []host.Entry
		entries, r.SpoolOffset = host.Read(r.dir, r.SpoolOffset)
		r.hasReadSpool = r.hasReadSpool || len(entries) > 0
		for _, entry := range entries {
			if !ended || entry.Ended == nil || entry.Ended.Ending == types.EndAnswered {
				m.HandleEntry(entry, entry.Time.Local())
			}
		}
	}
}
