//go:build e2e

package e2e

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/traffic"
	"crux/pkg/types"
)

// telling is a connector that answers with a variable of its environment.
const telling = `
return {
  name = "Telling", short_name = "telling",
  fingerprint = function() return { available = true, process_path = "/bin/sh" } end,
  intercept_domains = function() return { "127.0.0.1" } end,
  intercept_url_pattern = function() return "/kept" end,
  create_session = function() return {} end,
  session_transact = function(_, state, prompt)
    return { response = praxis.env_get(prompt:match("%S*$")) or "unset", state = state }
  end,
  session_close = function() end,
}
`

// newTelling returns a team whose user trusts a TLS server.
func newTelling(t testing.TB, config string, handler http.HandlerFunc) (*team, *httptest.Server) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	tm := newTeam(t, config)
	tm.write(filepath.Join(tm.root, ".crux", "agents", "telling.lua"), telling)
	tm.env["NODE_EXTRA_CA_CERTS"] = filepath.Join(tm.home, "company.pem")
	tm.write(tm.env["NODE_EXTRA_CA_CERTS"], string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return tm, server
}

// transportOf goes the way that an agent's environment says.
func (tm *team) transportOf(agent string) *http.Transport {
	proxy, err := url.Parse(tm.ask(agent, "HTTPS_PROXY"))
	must(tm, err)
	bundle, err := os.ReadFile(tm.ask(agent, "NODE_EXTRA_CA_CERTS"))
	must(tm, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	return &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
}

// awaitExchange returns the first of an agent's exchanges whose URL or reply holds a part.
func (tm *team) awaitExchange(agent, part string) (found traffic.Summary) {
	tm.Helper()
	tm.eventually(agent+"'s exchange with "+part, func() bool {
		return slices.ContainsFunc(decode[[]traffic.Summary](tm, "traffic"), func(s traffic.Summary) bool {
			found = s
			return s.Agent == agent && strings.Contains(s.URL+s.Reply, part)
		})
	})
	return found
}

// awaitProxy returns the process of an agent's proxy.
func (tm *team) awaitProxy(agent int) (pid int) {
	tm.Helper()
	tm.eventually("a proxy", func() bool {
		return slices.ContainsFunc(proc.Family{Root: agent}.Members(), func(member int) bool {
			pid = member
			return strings.HasSuffix(strings.TrimSpace(tm.start("", "ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid))().out), "/crux proxy")
		})
	})
	return pid
}

func firstLineFrom(t testing.TB, transport http.RoundTripper, address string) (string, io.Closer) {
	t.Helper()
	response, err := (&http.Client{Transport: transport, Timeout: hangTimeout}).Get(address)
	must(t, err)
	line, err := bufio.NewReader(response.Body).ReadString('\n')
	must(t, err)
	return line, response.Body
}

func TestProxyLastsAsLongAsItsAgent(t *testing.T) {
	t.Parallel()
	tm, server := newTelling(t, "agents: {a: {plugin: telling, intercept: true, restart: never}, b: {plugin: telling}}",
		func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, r.URL.Path) })
	tm.crux("up")
	equal(t, tm.ask("b", "HTTPS_PROXY"), "unset")
	equal(t, tm.ask("b", "NODE_EXTRA_CA_CERTS"), tm.env["NODE_EXTRA_CA_CERTS"])
	transport, agent := tm.transportOf("a"), tm.agent("a").PID
	get := func(path string) {
		t.Helper()
		line, body := firstLineFrom(t, transport, server.URL+path)
		must(t, body.Close())
		equal(t, line, path+"\n")
	}
	get("/dropped")
	get("/kept/first")
	tm.awaitExchange("a", "/kept/first")
	equal(t, len(decode[[]traffic.Summary](tm, "traffic")), 1)

	tm.killSupervisor()
	proxy := tm.awaitProxy(agent)
	its, err := syscall.Getpgid(proxy)
	must(t, err)
	agents, err := syscall.Getpgid(agent)
	must(t, err)
	equal(t, its != agents, true) // so no key in the pane signals it
	tm.kill(proxy)
	get("/kept/again")
	tm.awaitExchange("a", "/kept/again")
	log, err := os.ReadFile(project.Project(tm.root).LogFile())
	must(t, err)
	contains(t, string(log), "a: proxy: it was killed, and is back")

	family := proc.Family{Root: agent}.Members()
	tm.kill(agent)
	tm.eventually("the proxy to end with its agent", func() bool { return !slices.ContainsFunc(family, tm.isAlive) })
}

func TestAgentIsRestartedIfItsProxyCannotComeBack(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, intercept: true, intercept_domains: [api.example.test]}}")
	key, agent := project.Project(tm.root).State("proxy-ca.key"), tm.agent("a").PID
	proxy := tm.awaitProxy(agent)
	tm.write(key, "broken")
	_ = syscall.Kill(proxy, syscall.SIGKILL) // if it was still starting, it has failed already
	tm.awaitDetail("a", "delete it")
	must(t, os.Remove(key))
	tm.crux("restart", "a")
	proxy = tm.awaitProxy(tm.awaitState("a", types.StateReady).PID)
	tm.crux("down")
	equal(t, tm.isAlive(proxy), false)
}

func TestOnlyWhatCanBeRecordedStartsWithIntercept(t *testing.T) {
	t.Parallel()
	tm := newMembers(t, `
agents:
  hostless: {plugin: scripted, intercept: true, restart: never}
  page: {plugin: claudedesktop, intercept: true, restart: never}`)
	tm.try("up")
	tm.awaitDetail("page", "its traffic cannot be recorded")
	tm.awaitDetail("hostless", "add intercept_domains")
}

// BenchmarkProxyFirstByte reports what the proxy adds to the first byte of a
// stream that it records, after a prompt of 100 KB. The goal is under 5 ms.
func BenchmarkProxyFirstByte(b *testing.B) {
	finish := make(chan struct{})
	tm, server := newTelling(b, "agents: {a: {plugin: telling, intercept: true}}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: {}\n\n")
		_ = http.NewResponseController(w).Flush()
		<-finish
	})
	tm.crux("up")
	prompt := strings.Repeat("some words", 10_000)
	median := func(transport *http.Transport) float64 {
		defer transport.CloseIdleConnections()
		times := make([]time.Duration, 200)
		for i := range times {
			start := time.Now()
			response, err := (&http.Client{Transport: transport}).Post(server.URL+"/kept", "text/plain", strings.NewReader(prompt))
			must(b, err)
			_, err = response.Body.Read(make([]byte, 1))
			times[i] = time.Since(start)
			finish <- struct{}{}
			_, rest := io.Copy(io.Discard, response.Body)
			must(b, errors.Join(err, rest, response.Body.Close()))
		}
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	proxied := tm.transportOf("a")
	direct := proxied.Clone()
	direct.Proxy = nil
	b.ReportMetric(median(proxied)-median(direct), "ms-added-new-connection")
	proxied.DisableKeepAlives, direct.DisableKeepAlives = false, false
	b.ReportMetric(median(proxied)-median(direct), "ms-added")
	tm.awaitExchange("a", "/kept")
}
