// Package dash is the terminal dashboard. It shows what the supervisor's API tells,
// as it happens, and turns keys into calls of that API.
//
// It uses neither Lip Gloss nor Bubbles: as they load, the one runs `tmux info` and
// the other searches PATH, and every crux command would pay for that.
package dash

import (
	"context"
	"os"
	"os/exec"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"crux/internal/api"
)

// Panes is how the dashboard takes a person to an agent's pane. The caller provides it, since only that knows tmux.
type Panes struct {
	// AttachCommand returns a command that shows a pane in the dashboard's terminal until the person detaches.
	AttachCommand func(socket, project, pane string) *exec.Cmd
	// Show and LinkWindows are set only if the dashboard is the first window of `crux attach`. Show switches
	// that session to a pane's window, and LinkWindows adds the windows of new agents to it.
	Show        func(pane string) error
	LinkWindows func() error
}

func (p Panes) isAttached() bool { return p.Show != nil }

// view is one tab. It keeps its own selection, by name or id and never by row.
type view interface {
	title() string
	// sync follows what the view needs. It runs after each change, while the view shows.
	sync()
	draw(width, height int) []string
	keys() []binding
	// selectedAgent names the agent that the keys for agents act on, if any.
	selectedAgent() string
}

// dialog takes every key until it closes, and is drawn below the view.
type dialog interface {
	handleKey(tea.KeyPressMsg)
	handlePaste(text string)
	draw(width, height int) []string
}

// model is the whole dashboard. Only Bubble Tea's loop touches it: other goroutines
// send it a func() to run.
type model struct {
	ctx      context.Context
	client   *api.Client
	panes    Panes
	send     func(tea.Msg)
	commands []tea.Cmd
	feeds    map[string]*feed

	team      api.Team
	approvals []api.Approval
	tokens    map[string]int64
	// offlineErr is why the supervisor cannot be reached, and outages how often that began.
	offlineErr error
	outages    int

	width, height int
	views         []view
	current       view
	threadsView   *threadsView
	approvalsView *approvalsView
	tasksView     *tasksView
	dialog        dialog
	note          note
	// keyTargets is by key, and read is the wording of the last request that was drawn to its end.
	keyTargets       map[string]keyTarget
	fullyReadRequest string
	// drafts holds unsent texts by name, and sending counts those on their way.
	drafts  map[string]*composer
	sending int
}

// Run shows the dashboard, beginning with a team's status, until the person leaves.
func Run(ctx context.Context, client *api.Client, team api.Team, panes Panes) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := []tea.ProgramOption{tea.WithContext(ctx)}
	if os.Getenv("NO_COLOR") != "" { // Bubble Tea heeds only a value that reads as true
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	m := newModel(ctx, client, team, panes)
	program := tea.NewProgram(m, options...)
	m.send = program.Send
	_, err := program.Run()
	return err
}

func newModel(ctx context.Context, client *api.Client, team api.Team, panes Panes) *model {
	m := &model{ctx: ctx, client: client, team: team, panes: panes, feeds: map[string]*feed{}, drafts: map[string]*composer{}, keyTargets: map[string]keyTarget{}}
	m.threadsView = &threadsView{m: m}
	m.approvalsView = &approvalsView{m: m}
	m.tasksView = &tasksView{m: m}
	m.views = []view{&agentsView{m: m}, m.threadsView, m.approvalsView, m.tasksView}
	m.current = m.views[0]
	return m
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	byKey := false
	switch msg := msg.(type) {
	case func():
		msg()
	case tea.WindowSizeMsg:
		m.width = msg.Width
		m.height = msg.Height
	case tea.KeyPressMsg:
		m.note = note{}
		byKey = true
		m.handleKey(msg)
	case tea.PasteMsg:
		if m.dialog == nil && m.current == m.tasksView {
			m.tasksView.add()
		} else if m.dialog == nil {
			m.compose()
		}
		if m.dialog != nil {
			m.dialog.handlePaste(msg.Content)
		}
	}
	m.sync()
	m.trackKeyTargets(byKey)
	commands := m.commands
	m.commands = nil
	return m, tea.Batch(commands...)
}

func (m *model) agent(name string) (api.Agent, bool) {
	at := slices.IndexFunc(m.team.Agents, func(agent api.Agent) bool { return agent.Name == name })
	if at < 0 {
		return api.Agent{}, false
	}
	return m.team.Agents[at], true
}
