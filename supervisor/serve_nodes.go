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
	"crux/internal/task"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func (s *supervisor) handleNodes(server *api.Server) {
	api.Invite.Handle(server, s.invite)
	api.Revoke.Handle(server, s.revoke)
	api.Scan.Handle(server, s.forwardScan(transport.Scan))
	api.Recon.Handle(server, s.forwardScan(transport.Recon))
}

func (s *supervisor) invite(_ context.Context, request api.InviteRequest) (api.Invitation, error) {
	if s.hub == nil {
		return api.Invitation{}, errNoHub
	}
	return s.hub.Invite(request.Node, request.Expires)
}

func (s *supervisor) revoke(ctx context.Context, request api.NodeRequest) (api.Node, error) {
	if s.hub == nil {
		return api.Node{}, errNoHub
	}
	node, err := s.hub.Revoke(request.Node)
	return node, errors.Join(err, s.awaitAgents(ctx))
}

// forwardScan returns a handler that passes a scan or a recon on to a node.
func (s *supervisor) forwardScan(
	call transport.Call[transport.ScanOptions, json.RawMessage],
) func(context.Context, api.NodeRequest) (json.RawMessage, error) {
	return func(ctx context.Context, request api.NodeRequest) (json.RawMessage, error) {
		l, err := s.linkTo(request.Node)
		if err != nil {
			return nil, err
		}
		s.shareScripts(ctx)
		options := transport.ScanOptions{Fresh: request.Fresh, Connector: request.Connector, Semantic: request.Semantic}
		answer, err := call.Do(ctx, l, options)
		if err != nil {
			return nil, fmt.Errorf("node %s: %w", request.Node, err)
		}
		return answer, nil
	}
}

// linkTo returns the link to a node, or says why there is none.
func (s *supervisor) linkTo(node string) (*transport.Link, error) {
	if s.hub == nil {
		return nil, errNoHub
	}
	if !slices.ContainsFunc(s.hub.Nodes(), func(known api.Node) bool { return known.Name == node }) {
		return nil, types.Invalidf("no node is named %q; `crux node list` shows them", node)
	}
	return s.hub.Peer(node).Link()
}

// shareScripts sends changed scripts to the nodes. Call it before anything that may start
// a connector, so that a script saved a moment ago applies on a node as it does here.
func (s *supervisor) shareScripts(ctx context.Context) {
	if s.hub != nil {
		s.hub.ShareScripts(ctx)
	}
}

// pageScreenshot returns a PNG of a browser agent's page, on whichever machine it runs.
func (s *supervisor) pageScreenshot(ctx context.Context, member types.AgentConfig) ([]byte, error) {
	if member.Node == "" {
		return browser.Screenshot(ctx, s.host.Project.ConnectorHome(member.Name))
	}
	l, err := s.linkTo(member.Node)
	if err != nil {
		return nil, err
	}
	return transport.Screenshot.Do(ctx, l, member.Name)
}

// sendCommits sends a node the commits that its agents work on, and nothing else of the repository.
func (s *supervisor) sendCommits(
	ctx context.Context, node string, l *transport.Link, request transport.FetchRequest,
) (worktree.Transfer, error) {
	err := s.inLoop(func() error {
		if request.Name == "" {
			request.Base = s.tasks.board.Work.Base
		}
		if !s.mayFetch(node, request.Branch) {
			return fmt.Errorf("node %s has no agent that works on %q", node, cmp.Or(request.Name, request.Base))
		}
		return nil
	})
	if errors.Is(err, api.ErrNoSupervisor) {
		err = transport.ErrDown
	}
	if err != nil {
		return worktree.Transfer{}, err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return worktree.Transfer{}, err
	}
	transfer, err := repo.PackForNode(ctx, l, request.Base, request.Name, request.Have)
	if s.followRename(err) && request.Name == "" {
		return s.sendCommits(ctx, node, l, request)
	}
	return transfer, err
}

// mayFetch reports that an agent on a node works on a branch or reviews it. A branch
// with no name is the team's base, which every agent with a worktree needs.
func (s *supervisor) mayFetch(node string, branch transport.Branch) bool {
	hasWorktreeThere := func(a *agent) bool { return a != nil && a.spec.Agent.Node == node && a.spec.Agent.Worktree }
	if branch.Name == "" {
		return slices.ContainsFunc(s.agents, hasWorktreeThere)
	}
	return slices.ContainsFunc(s.tasks.board.List(), func(t store.Task) bool {
		isReviewedThere := t.Status == types.TaskReview && hasWorktreeThere(s.find(t.Reviewer))
		return (t.Progress.Node == node || isReviewedThere) && t.Branch == branch.Name && task.BaseRef(&t) == branch.Base
	})
}

// serveNode answers an API call that a node has forwarded. The caller must be one of that
// node's agents, so nothing on a node can act as the user.
func (s *supervisor) serveNode(ctx context.Context, calls http.Handler, node string, request transport.APIRequest) transport.APIResponse {
	name, known := s.tokens.identify(request.Token)
	err := s.inLoop(func() error {
		a := s.find(name)
		if !known || a == nil || a.spec.Agent.Node != node {
			return errors.New("this token belongs to no agent on node " + node)
		}
		return nil
	})
	answer := httptest.NewRecorder()
	call, pathErr := http.NewRequestWithContext(ctx, http.MethodPost, request.Path, bytes.NewReader(request.Body))
	if err = errors.Join(err, pathErr); err != nil {
		api.WriteError(answer, err)
	} else {
		call.Header.Set("Authorization", "Bearer "+request.Token)
		calls.ServeHTTP(answer, call)
	}
	return transport.APIResponse{Status: answer.Code, Body: answer.Body.Bytes()}
}
