package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/runner/local"
	"crux/internal/waits"
	"crux/pkg/types"
)

// listen serves the project's socket. It forwards agents' calls to the hub. The user can only
// stop the node and get its status, which is enough for `crux attach`.
func (n *node) listen(stop func()) (*http.Server, error) {
	listener, err := api.Listen(n.project)
	if err != nil {
		return nil, err
	}
	userAPI := api.NewServer(nil)
	api.Status.Handle(userAPI, n.status)
	api.Down.Handle(userAPI, func(context.Context, api.None) (api.None, error) {
		stop() // the caller waits for the process to end
		return api.None{}, nil
	})
	userAPI.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { api.WriteError(w, n.hubOnlyError()) })
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); token != "" {
			n.forward(w, r, token)
		} else {
			userAPI.ServeHTTP(w, r)
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends at Close
	return server, nil
}

func (n *node) hubOnlyError() error {
	return fmt.Errorf("this folder is node %s of %s; run that on the hub. "+
		"`crux status`, `crux attach` and `crux down` work here, for this node alone", n.membership.Node, n.membership.Team)
}

// hubUnreachableError is api.ErrNoSupervisor with a text that fits a node.
type hubUnreachableError struct{}

func (hubUnreachableError) Error() string { return "the team's hub is unreachable; try again later" }
func (hubUnreachableError) Unwrap() error { return api.ErrNoSupervisor }

// forward passes an agent's API call on to the hub, and copies the response back.
func (n *node) forward(w http.ResponseWriter, r *http.Request, token string) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxRequestSize))
	if err != nil {
		api.WriteError(w, err)
		return
	}
	n.mu.Lock()
	isConnected := n.hasTeam && n.currentTerm() != ""
	n.mu.Unlock()
	if !isConnected {
		api.WriteError(w, hubUnreachableError{})
		return
	}
	response, err := transport.Forward.Do(r.Context(), n.link, transport.APIRequest{Path: r.URL.Path, Token: token, Body: body})
	switch {
	case errors.Is(err, transport.ErrDown):
		panic(http.ErrAbortHandler) // drop the connection, as a supervisor that died would
	case err != nil:
		api.WriteError(w, err)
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
		self.Detail = "the hub is unreachable"
	}
	team := n.host.DescribeTeam(n.membership.Team)
	team.Node = self.Name
	team.Version = 1
	byPosition := func(a, b *agent) int { return a.wanted.Position - b.wanted.Position }
	for _, a := range slices.SortedFunc(maps.Values(n.agents), byPosition) {
		member := a.wanted.Agent
		facts := waits.Agent{Name: member.Name, State: a.status.State, Status: a.status}
		clean := func(text string) string { return types.EscapeHidden(a.redact(text)) }
		described := local.DescribeAgent(member, a.abilities, facts, clean)
		described.Since = a.since
		team.Agents = append(team.Agents, described)
		self.Agents = append(self.Agents, member.Name)
	}
	team.Nodes = []api.Node{self}
	return team, nil
}
