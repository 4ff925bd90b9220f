package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/connector/browser"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func (s *supervisor) handleRemote(server *api.Server) {
	api.Scan.Handle(server, s.forwardScan(transport.Scan))
	api.Recon.Handle(server, s.forwardScan(transport.Recon))
}

// forwardScan makes a handler that passes a scan or a recon on to a node.
func (s *supervisor) forwardScan(call transport.Call[transport.ScanOptions, json.RawMessage]) func(context.Context, api.NodeRequest) (json.RawMessage, error) {
	return func(ctx context.Context, request api.NodeRequest) (json.RawMessage, error) {
		l, err := s.linkTo(request.Node)
		if err != nil {
			return nil, err
		}
		s.shareScripts(ctx)
		answer, err := call.Do(ctx, l, transport.ScanOptions{Fresh: request.Fresh, Connector: request.Connector, Semantic: request.Semantic})
		if err != nil {
			return nil, fmt.Errorf("node %s: %w", request.Node, err)
		}
		return answer, nil
	}
}

func (s *supervisor) linkTo(node string) (*transport.Link, error) {
	if s.hub == nil {
		return nil, errNoHub
	}
	if !slices.ContainsFunc(s.hub.Nodes(), func(known api.Node) bool { return known.Name == node }) {
		return nil, types.Invalidf("no node is named %q; `crux node list` shows them", node)
	}
	return s.hub.Peer(node).Link()
}

// inReach gives an order that would hit another turn if it waited for a node's return.
func (s *supervisor) inReach(a *agent, order func()) error {
	if node := a.spec.Agent.Node; node != "" {
		if _, err := s.linkTo(node); err != nil {
			return fmt.Errorf("%s: %w", a.spec.Agent.Name, err)
		}
	}
	order()
	return nil
}

// shareScripts comes before whatever may start a connector, so that a script saved
// an instant ago counts on a node as it does here.
func (s *supervisor) shareScripts(ctx context.Context) {
	if s.hub != nil {
		s.hub.ShareScripts(ctx)
	}
}

// pageScreenshot returns what an agent's page shows, on whichever machine.
func (s *supervisor) pageScreenshot(ctx context.Context, member types.AgentConfig) ([]byte, error) {
	if member.Node == "" {
		return browser.Screenshot(ctx, s.host.Project.Home(member.Name))
	}
	l, err := s.linkTo(member.Node)
	if err != nil {
		return nil, err
	}
	return transport.Screenshot.Do(ctx, l, member.Name)
}

// sendCommits gives a node what its agents work on, and nothing else of the repository.
func (s *supervisor) sendCommits(ctx context.Context, node string, l *transport.Link, request transport.FetchRequest) (worktree.Parcel, error) {
	err, _ := s.submit(func() error {
		isAllowed := slices.ContainsFunc(s.tasks.board.List(), func(t store.Task) bool {
			reviewer := s.find(t.Reviewer)
			reviews := t.Status == types.TaskReview && reviewer != nil && reviewer.spec.Agent.Node == node && reviewer.spec.Agent.Worktree
			return (t.Progress.Node == node || reviews) && t.Branch == request.Name && t.Base == request.Base
		})
		if request.Name == "" {
			request.Base = s.tasks.board.Work.Base
			isAllowed = slices.ContainsFunc(s.agents, func(a *agent) bool { return a.spec.Agent.Node == node && a.spec.Agent.Worktree })
		}
		if !isAllowed {
			return fmt.Errorf("node %s has no agent that works on %q", node, cmp.Or(request.Name, request.Base))
		}
		return nil
	})
	if errors.Is(err, api.ErrNoSupervisor) {
		err = transport.ErrDown
	}
	if err != nil {
		return worktree.Parcel{}, err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return worktree.Parcel{}, err
	}
	parcel, err := repo.Send(ctx, l, request.Base, request.Name, request.Have)
	if s.followRename(err) && request.Name == "" {
		return s.sendCommits(ctx, node, l, request)
	}
	return parcel, err
}

func (s *supervisor) handleNodes(server *api.Server) {
	api.Invite.Handle(server, func(_ context.Context, request api.InviteRequest) (api.Invitation, error) {
		if s.hub == nil {
			return api.Invitation{}, errNoHub
		}
		return s.hub.Invite(request.Node, request.Expires)
	})
	api.Revoke.Handle(server, func(ctx context.Context, request api.NodeRequest) (api.Node, error) {
		if s.hub == nil {
			return api.Node{}, errNoHub
		}
		node, err := s.hub.Revoke(request.Node)
		return node, errors.Join(err, s.awaitAgents(ctx))
	})
}

// serveNode answers a call from one of a node's own agents. Nobody there is the user.
func (s *supervisor) serveNode(ctx context.Context, calls http.Handler, node string, request transport.APIRequest) transport.APIResponse {
	name, known := s.tokens.identify(request.Token)
	err, _ := s.submit(func() error {
		if a := s.find(name); !known || a == nil || a.spec.Agent.Node != node {
			return errors.New("this token belongs to no agent on node " + node)
		}
		return nil
	})
	answer := httptest.NewRecorder()
	call, badPath := http.NewRequestWithContext(ctx, http.MethodPost, request.Path, bytes.NewReader(request.Body))
	if err = errors.Join(err, badPath); err != nil {
		api.Refuse(answer, err)
	} else {
		call.Header.Set("Authorization", "Bearer "+request.Token)
		calls.ServeHTTP(answer, call)
	}
	return transport.APIResponse{Status: answer.Code, Body: answer.Body.Bytes()}
}
