package proxy

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestAgentsThatStartAtOnceShareOnePrivateAuthority(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	seen := make([]string, 8)
	var all sync.WaitGroup
	for i := range seen {
		all.Go(func() {
			authority, err := loadAuthority(path)
			if err != nil {
				t.Error(err)
			}
			seen[i] = fmt.Sprint(authority.Certificate)
		})
	}
	all.Wait()
	equal(t, len(slices.Compact(seen)), 1)
	files, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	equal(t, len(files), 1)
	info, err := files[0].Info()
	must(t, err)
	equal(t, info.Mode(), 0o600)
}

func TestBundlesAddToWhatIsTrusted(t *testing.T) {
	own := filepath.Join(t.TempDir(), "own.pem") // which holds a key too
	_, err := loadAuthority(own)
	must(t, err)
	r := newTestProxy(t, loopback, map[string]string{"NODE_EXTRA_CA_CERTS": own, "GIT_SSL_CAINFO": own})
	system := readCertificates(systemBundles[slices.IndexFunc(systemBundles, func(file string) bool { return readCertificates(file) != nil })])
	for name, before := range map[string][]byte{"NODE_EXTRA_CA_CERTS": readCertificates(own), "GIT_SSL_CAINFO": readCertificates(own), "SSL_CERT_FILE": system} {
		bundle, err := os.ReadFile(r.env[name])
		must(t, err)
		equal(t, bytes.Equal(bundle, slices.Concat(readCertificates(r.setup.Authority), before)), true)
		equal(t, bytes.Contains(bundle, []byte("PRIVATE")), false)
	}
	equal(t, r.env["CURL_CA_BUNDLE"], "")
}

func TestErrorsAreFoundBeforeTheAgentStarts(t *testing.T) {
	dir := t.TempDir()
	good, broken := filepath.Join(dir, "key"), filepath.Join(dir, "broken")
	must(t, os.WriteFile(broken, []byte("half"), 0o600))
	for want, plan := range map[string]Plan{
		"add intercept_domains":         {Authority: good},
		"correct intercept_url_pattern": {Authority: good, Domains: loopback.Domains, Pattern: "("},
		"delete it":                     {Authority: broken, Domains: loopback.Domains},
		"HTTPS_PROXY is no http":        {Authority: good, Domains: loopback.Domains},
	} {
		_, _, err := prepare(plan, map[string]string{"HTTPS_PROXY": "socks4://me:hidden@proxy.test"}, "")
		contains(t, fmt.Sprint(err), want)
		equal(t, strings.Contains(err.Error(), "hidden"), false)
	}
}

func TestWhichHostsAreListed(t *testing.T) {
	listed := domains{"API.a.test", "*.b.test", "c.test:443", "localhost:4000"}
	for address, want := range map[string]bool{
		"https://api.A.test.:8443": true, "https://x.api.a.test": false, "https://api.a.test.other": false,
		"https://x.y.b.test": true, "https://b.test": false, "https://xb.test": false,
		"https://c.test": true, "http://c.test": false, "http://localhost:4000": true, "http://localhost:4001": false,
	} {
		parsed, err := url.Parse(address)
		must(t, err)
		equal(t, fmt.Sprint(address, listed.has(parsed)), fmt.Sprint(address, want))
	}
}

func TestNoExemptionLeadsAListedHostPastTheProxy(t *testing.T) {
	const local = "localhost,127.0.0.1,::1"
	for _, c := range []struct{ domain, users, want string }{
		{"api.a.test", "", local},
		{"api.a.test", "*", local},
		{"api.a.test", ".a.test, *.a.test,API.a.test:443,b.test,localhost", "b.test," + local},
		{"*.a.test", "x.a.test,b.test", "b.test," + local},
		{"10.1.2.3", "10.0.0.0/8,192.168.0.0/16", "192.168.0.0/16," + local},
		{"localhost:4000", "b.test,127.0.0.1", "b.test"},
	} {
		equal(t, domains{c.domain}.noProxy(c.users), c.want)
	}
}
