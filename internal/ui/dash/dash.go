// Package dash is the terminal dashboard. It shows the team as the supervisor's API reports it, and turns keys
// into calls of that API.
//
// Start with the model in dash.go. feed.go keeps it up to date, frame.go draws it, and keys.go has the keys that
// all views share. Each view has a file with its own keys: agents.go, threads.go, approvals.go and tasks.go.
//
// It uses neither Lip Gloss nor Bubbles. At program start the first runs `tmux info` and the second searches
// PATH, which would slow every crux command.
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
	// sync starts the feeds that the view needs. It runs after each update, while the view is the current one.
	sync()
	draw(width, height int) []string
	keys() []binding
	// selectedAgent names the agent that the keys for agents act on, if any.
	selectedAgent() string
}

// dialog is drawn below the view, and takes every key until it closes.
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
	// offlineErr is why the supervisor cannot be reached, or nil. outages counts the reconnections; feeds have it in
	// their keys, so that they restart after one.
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
	// keyTargets holds, by key, what that key would act on.
	keyTargets map[string]keyTarget
	// fullyReadRequest is the requestKey of the last request whose end was on screen. Only that can be approved.
	fullyReadRequest string
	// drafts holds the unsent texts by name, and sending counts the sends that have no answer yet.
	drafts  map[string]*composer
	sending int
}

// Run shows the dashboard until the person quits. team is the status to show first.
func Run(ctx context.Context, client *api.Client, team api.Team, panes Panes) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := []tea.ProgramOption{tea.WithContext(ctx)}
	if os.Getenv("NO_COLOR") != "" { // Bubble Tea ignores NO_COLOR unless it parses as true
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	m := newModel(ctx, client, team, panes)
	program := tea.NewProgram(m, options...)
	m.send = program.Send
	_, err := program.Run()
	return err
}

func newModel(ctx context.Context, client *api.Client, team api.Team, panes Panes) *model {
	m := &model{
		ctx: ctx, client: client, team: team, panes: panes,
		feeds: map[string]*feed{}, drafts: map[string]*composer{}, keyTargets: map[string]keyTarget{},
	}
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
