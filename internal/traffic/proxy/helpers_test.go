package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"crux/internal/traffic"
)

// testProxy is a running proxy, and a client that goes by the agent's environment.
type testProxy struct {
	*testing.T
	setup     processConfig
	env       map[string]string
	proxy     *proxy
	transport *http.Transport
	// stop returns once all is stored.
	stop func()
}

func newTestProxy(t *testing.T, plan Plan, env map[string]string) *testProxy {
	t.Helper()
	dir := t.TempDir()
	plan.Agent, plan.Dir, plan.Authority, plan.Log = "a", dir, filepath.Join(dir, "key"), filepath.Join(dir, "log")
	if plan.Store == "" {
		plan.Store = filepath.Join(dir, traffic.File)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &testProxy{T: t}
	r.setup, r.env, err = prepare(plan, env, listener.Addr().String())
	must(t, err)
	file, err := os.Create(plan.Log)
	must(t, err)
	r.proxy, err = newProxy(r.setup, log.New(file, "", 0))
	must(t, err)
	address, err := url.Parse(r.env["HTTPS_PROXY"])
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(readCertificates(r.env["NODE_EXTRA_CA_CERTS"]))
	r.transport = &http.Transport{Proxy: http.ProxyURL(address), TLSClientConfig: &tls.Config{RootCAs: roots}, DisableCompression: true}

	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- r.proxy.serve(ctx, listener) }()
	r.stop = sync.OnceFunc(func() {
		for r.proxy.recorder.pending.Load() > 0 && !t.Failed() {
			runtime.Gosched() // the proxy's closeTimeout is too short for a busy machine
		}
		r.transport.CloseIdleConnections()
		cancel()
		must(t, <-served)
		must(t, file.Close())
	})
	t.Cleanup(r.stop)
	return r
}

// newServer returns a TLS server, also good for example.com, and an environment that trusts it.
func newServer(t *testing.T, handler http.HandlerFunc) (*httptest.Server, map[string]string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // an answer that came first would end the exchange without it
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		handler(w, r)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "company.pem")
	must(t, os.WriteFile(file, encodeCertificate(server.Certificate().Raw), 0o600))
	return server, map[string]string{"NODE_EXTRA_CA_CERTS": file}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = io.WriteString(w, r.URL.RequestURI()+" "+r.Header.Get("Proxy-Authorization")+string(body))
}

var loopback = Plan{Domains: []string{"127.0.0.1"}}

// post takes headers as names and values in turn.
func (r *testProxy) post(address, body string, headers ...string) (http.Response, string) {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, address, strings.NewReader(body))
	must(r.T, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.transport.RoundTrip(request)
	must(r.T, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(r.T, err)
	return *response, string(answer)
}

// connect returns a tunnel through the proxy.
func (r *testProxy) connect(address string) net.Conn {
	r.Helper()
	proxy, _ := r.transport.Proxy(nil)
	conn, err := net.Dial("tcp", proxy.Host)
	must(r.T, err)
	r.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, "CONNECT "+address+" HTTP/1.1\r\nHost: "+address+"\r\nProxy-Authorization: Basic "+r.proxy.login+"\r\n\r\n")
	must(r.T, err)
	head := make([]byte, len("HTTP/1.1 200 Connection established\r\n\r\n"))
	_, err = io.ReadFull(conn, head)
	must(r.T, err)
	contains(r.T, string(head), " 200 ")
	return conn
}

// records stops the proxy, and returns what it has kept, oldest first.
func (r *testProxy) records() (records []traffic.Record) {
	r.Helper()
	r.stop()
	equal(r.T, r.proxy.recorder.bufferedBytes.Load(), 0)
	store, err := traffic.Open(r.setup.Store, 0)
	must(r.T, err)
	defer store.Close()
	list, err := store.List(r.Context(), traffic.Query{})
	must(r.T, err)
	for _, summary := range list {
		record, err := store.Get(r.Context(), summary.ID)
		must(r.T, err)
		records = append(records, record)
	}
	return records
}

func (r *testProxy) onlyRecord() traffic.Record {
	r.Helper()
	records := r.records()
	equal(r.T, len(records), 1)
	return records[0]
}

func (r *testProxy) logged() string {
	r.stop()
	text, err := os.ReadFile(r.setup.Log)
	must(r.T, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("no %q in %q", part, text)
	}
}
