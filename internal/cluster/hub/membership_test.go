package hub

import (
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/project"
)

func TestAnotherProtocolIsRefusedWithBothVersions(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	h, err := Open(Options{
		Project: project.Project(t.TempDir()), Config: config.Hub{Listen: "127.0.0.1:-1"},
		Team: "shop", Version: "v1.4.0", OnChange: func() {}, AwaitStored: func() bool { return true },
	})
	check(err)
	defer h.Close()
	invitation, err := h.Invite("one", time.Hour)
	check(err)
	token, err := transport.ParseToken(invitation.Token)
	check(err)
	greet := func(secret, version string, protocol int) string {
		refusal, err := h.Peer("one").handleHello(t.Context(), transport.HelloRequest{
			SecretDigest: transport.Digest("own"), Invitation: secret, Info: transport.NodeInfo{Version: version, Protocol: protocol},
		})
		check(err)
		return refusal
	}
	// Say hello first with the invitation, and then as a member that has been upgraded.
	for _, secret := range []string{token.Secret, ""} {
		refusal, node := greet(secret, "v9.0.0", transport.Protocol+1), h.Nodes()[0]
		if !strings.Contains(refusal, "v9.0.0") || !strings.Contains(refusal, "v1.4.0") || !strings.Contains(node.Detail, refusal) {
			t.Errorf("the node heard %q, and the hub shows %q", refusal, node.Detail)
		}
		refusal, node = greet(secret, "v1.5.0", transport.Protocol), h.Nodes()[0]
		if refusal != "" || node.State != api.NodeOffline || strings.Contains(node.Detail, "refused") {
			t.Errorf("another version with the same protocol heard %q, and is %+v", refusal, node)
		}
	}
}
