package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/waits"
	"crux/pkg/types"
)

// listen serves the project's socket. An agent's calls go to the hub; the user gets
// the status of this node alone, which is enough for `crux attach`, and can stop it.
func (n *node) listen(stop func()) (*http.Server, error) {
	listener, err := api.Listen(n.project)
	if err != nil {
		return nil, err
	}
	local := api.NewServer(nil)
	api.Status.Handle(local, n.status)
	api.Down.Handle(local, func(context.Context, api.None) (api.None, error) {
		stop() // the caller waits for the process to end
		return api.None{}, nil
	})
	local.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { api.Refuse(w, n.hubOnlyError()) })
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); token != "" {
			n.forward(w, r, token)
		} else {
			local.ServeHTTP(w, r)
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends at Close
	return server, nil
}

func (n *node) hubOnlyError() error {
	return fmt.Errorf("this folder is node %s of %s; run that on the hub. `crux status`, `crux attach` and `crux down` work here, for this node alone",
		n.membership.Node, n.membership.Team)
}

// hubUnreachableError is api.ErrNoSupervisor in a node's words.
type hubUnreachableError struct{}

func (hubUnreachableError) Error() string { return "the team's hub is out of reach; try again later" }
func (hubUnreachableError) Unwrap() error { return api.ErrNoSupervisor }

func (n *node) forward(w http.ResponseWriter, r *http.Request, token string) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxRequest))
	n.mu.Lock()
	if err == nil && (!n.hasTeam || n.currentTerm() == "") {
		err = hubUnreachableError{}
	}
	n.mu.Unlock()
	var response transport.APIResponse
	if err == nil {
		response, err = transport.Forward.Do(r.Context(), n.link, transport.APIRequest{Path: r.URL.Path, Token: token, Body: body})
	}
	switch {
	case errors.Is(err, transport.ErrDown):
		panic(http.ErrAbortHandler) // to the client, as if the supervisor had died
	case err != nil:
		api.Refuse(w, err)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(response.Status)
		_, _ = w.Write(response.Body) // a client that has left will ask again
	}
}

func (n *node) status(_ context.Context, request api.StatusRequest) (api.Team, error) {
	if request.After != 0 {
		return api.Team{}, n.hubOnlyError()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	self := api.Node{
		Name: n.membership.Node, State: api.NodeOnline, Agents: []string{}, Version: n.info.Version, Platform: n.info.Platform,
		Allow: n.info.Allow, MaxPermission: string(n.info.MaxPermission), AcceptConnectors: n.info.AcceptConnectors,
	}
	if !n.hasTeam {
		self.State = api.NodeOffline
		self.Detail = "the hub is out of reach"
	}
	team := api.Team{Project: n.membership.Team, Node: self.Name, Agents: []api.Agent{}, Pending: []string{}, Problems: []string{}, Notices: []types.Event{}, Version: 1}
	team.Supervisor.PID, team.Tmux.Socket, team.Tmux.Session = os.Getpid(), n.project.TmuxSocket(), n.host.Tmux.Session()
	for _, a := range slices.SortedFunc(maps.Values(n.agents), func(a, b *agent) int { return a.wanted.Position - b.wanted.Position }) {
		member, status := a.wanted.Agent, a.status
		self.Agents = append(self.Agents, member.Name)
		detail, waitsFor := waits.Agent{Name: member.Name, State: status.State, Status: status}.Describe()
		if waitsFor != nil {
			waitsFor.Text = a.redact(waitsFor.Text)
		}
		team.Agents = append(team.Agents, api.Agent{
			Name: member.Name, Role: member.Role, Plugin: member.Plugin, Capabilities: append([]types.Capability{}, a.abilities.Capabilities...),
			State: status.State, Detail: a.redact(detail), WaitsFor: waitsFor, Draft: status.Draft, Pane: status.Pane, PID: status.PID, Restarts: status.Restarts,
			Since: a.since, NeedsPerson: status.NeedsPerson, Intercept: member.Intercept, Worktree: member.Worktree,
		})
	}
	team.Nodes = []api.Node{self}
	return team, nil
}
