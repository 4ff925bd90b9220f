package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/connector/browser"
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
