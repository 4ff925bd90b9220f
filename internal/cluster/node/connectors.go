package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"crux/internal/cluster/transport"
	"crux/internal/connector"
	"crux/internal/connector/browser"
	"crux/internal/connector/catalog"
	"crux/internal/connector/recon"
	"crux/internal/redact"
	"crux/pkg/types"
)

func (n *node) serveConnectors(l *transport.Link) {
	folder := n.project.State("hub-connectors")
	if n.limits.AcceptConnectors {
		n.host.Received = catalog.HubScripts(folder)
	} else {
		_ = os.RemoveAll(folder) // if this fails, nothing reads it anyway
	}
	transport.Scripts.Handle(l, n.handleScripts)
	transport.Scan.Handle(l, n.scan)
	transport.Recon.Handle(l, n.recon)
	transport.Screenshot.Handle(l, func(ctx context.Context, agent string) ([]byte, error) {
		return browser.Screenshot(ctx, n.project.ConnectorHome(agent))
	})
}

func (n *node) handleScripts(ctx context.Context, set catalog.Set) (none struct{}, err error) {
	if !n.limits.AcceptConnectors {
		return none, limitError{{"the hub's scripts", "--accept-connectors"}}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() != nil {
		return none, ctx.Err() // a newer set may have arrived meanwhile
	}
	if err := n.host.Received.Replace(set); err != nil {
		return none, fmt.Errorf("keep the hub's scripts: %w", err)
	}
	log.Printf("received %d scripts from the hub", len(set.User)+len(set.Project))
	for _, a := range n.agents {
		if a.runner == nil && n.hasTeam && !n.isStopping {
			n.ensureRunner(a) // it may have been refused for lack of one of these scripts
		}
	}
	return none, nil
}

// checkScript fails if this node has no such connector. The error is worded for the hub's user.
func (n *node) checkScript(name string) error {
	_, err := n.host.Received.Find(name, string(n.project))
	if !errors.Is(err, catalog.ErrUnknown) {
		return err
	}
	fix := "run `crux node join --accept-connectors` there"
	if n.limits.AcceptConnectors {
		fix = "add it on the hub"
	}
	return fmt.Errorf("the node has no plugin %q; describe a regex plugin under generic_plugins in the node's own "+
		".crux/config.yaml and `crux restart` the agent, or for a script, %s", name, fix)
}

func (n *node) scan(ctx context.Context, options transport.ScanOptions) (json.RawMessage, error) {
	log.Print("scanning for agents")
	scripts, err := n.host.Received.Active()
	if err != nil {
		log.Print(err)
	}
	results := connector.Scan(ctx, scripts, options.Fresh)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for i := range results {
		result := &results[i] // its texts may quote what a program printed
		result.Version = redact.Text(result.Version, os.Environ())
		result.Error = redact.Text(result.Error, os.Environ())
	}
	return json.Marshal(results)
}

func (n *node) recon(ctx context.Context, options transport.ScanOptions) (json.RawMessage, error) {
	script, err := n.host.Received.FindTrusted(options.Connector, string(n.project))
	if errors.Is(err, catalog.ErrUnknown) || errors.Is(err, catalog.ErrDisabled) {
		return nil, types.Invalidf("%v", err)
	}
	if err != nil {
		return nil, err
	}
	if err := n.limits.admitRecon(script.ShortName); err != nil {
		return nil, err
	}
	log.Printf("running the recon of %s", types.StripControls(script.ShortName))
	result, err := recon.Run(ctx, script, recon.Options{Dir: string(n.project), Semantic: options.Semantic})
	if err != nil {
		return nil, err
	}
	return json.Marshal(result.ToWire())
}
