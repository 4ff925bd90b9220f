package supervisor

import (
	"context"

	"crux/internal/cluster/hub"
	"crux/internal/cluster/transport"
	"crux/pkg/types"
)

var (
	errHubChanged = types.Invalidf("hub has changed, which needs `crux down` and `crux up`; until then, nothing of the saved file applies")
	errNoHub      = types.Invalidf("the team is running without a hub; " +
		"put hub: {listen: HOST:PORT} in its file, then run `crux down` and `crux up`")
)

// openHub starts the hub, if the team file has one.
func (s *supervisor) openHub(version string) (err error) {
	s.hubConfig = s.config.Hub
	if s.hubConfig.Listen+s.hubConfig.URL == "" {
		return nil
	}
	calls := s.handler()
	s.hub, err = hub.Open(hub.Options{
		Project: s.host.Project, Config: s.hubConfig, Team: s.config.Project.Name, Version: version,
		OnChange:  func() { s.post(step{stage: func() { s.version++ }}) },
		OnRestart: func(node, cause string) { s.logRestart(types.RemedyNode, "node "+node, cause) },
		AwaitStored: func() bool {
			err, commitErr := s.submit(func() error { return nil })
			return err == nil && commitErr == nil
		},
		ReportRecalled: s.reportRecalled,
		SendCommits:    s.sendCommits,
		ServeAPI: func(ctx context.Context, node string, request transport.APIRequest) transport.APIResponse {
			return s.serveNode(ctx, calls, node, request)
		},
	})
	return err
}

// setHubReady repeats the stored recalls, and lets the hub talk to nodes. Call it once every agent has a runner.
func (s *supervisor) setHubReady() error {
	for _, recall := range s.router.Recalls() {
		s.recall(recall)
	}
	if s.hub == nil {
		return hub.ForgetRunning(s.host.Project)
	}
	s.hub.SetReady()
	return nil
}

func (s *supervisor) closeHub() {
	if s.hub != nil {
		s.hub.Close()
	}
}
