package hub

import (
	"reflect"
	"testing"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/testutil"
)

func TestReleasedNodesStayMembers(t *testing.T) {
	got, err := loadMembers("testdata/released/nodes-1.json", "renamed")
	request := map[string]member{
		"joined": {SecretDigest: "digest of its secret", Info: transport.NodeInfo{
			Version: "v1.0.0", Protocol: 1, Platform: "linux/amd64", Allow: []string{"claude"}, MaxPermission: "elevated", AcceptConnectors: true,
		}},
		"invited": {Invitation: "digest of its invitation", Expires: time.Date(2026, 12, 26, 9, 0, 0, 0, time.UTC)},
		"revoked": {},
	}
	if err != nil || got.Team != "shop" || !reflect.DeepEqual(got.Nodes, request) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReleasedRunningAgentsOpenWhole(t *testing.T) {
	testutil.ReadsReleased[Running](t, "running-*.json")
}
