package config

import (
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/testutil"
)

// Together the two files have every key of the first release. config-1.json is the Config
// that the second must load as. Fields that were added later are not compared, so a new key
// needs no change here.
func TestReleasedConfigsMeanTheSame(t *testing.T) {
	own := load(t, contents(t, "testdata/released/config-1-own-nats.yaml"))
	equal(t, own.Hub.URL, "tls://nats.example.com:4222")
	equal(t, own.Hub.Creds, filepath.Join(own.Root, "hub.creds"))
	equal(t, own.Hub.CA, filepath.Join(own.Root, "ca.pem"))

	got := load(t, contents(t, "testdata/released/config-1.yaml"))
	want := strings.ReplaceAll(contents(t, "testdata/config-1.json"), "$ROOT", got.Root)
	if fields := testutil.LostFields(t, []byte(want), got); fields != nil {
		t.Errorf("a released team file now gives other values than testdata/config-1.json for %s", fields)
	}
}

func TestReleasedAppliedFilesOpenWhole(t *testing.T) {
	testutil.ReadsReleased[Applied](t, "applied-*.json")
}
