package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/elazarl/goproxy"
)

func TestOnlyMatchingURLsOfListedHostsAreKept(t *testing.T) {
	listed, env := newServer(t, echo)
	other, _ := newServer(t, echo)
	plain := httptest.NewServer(http.HandlerFunc(echo))
	defer plain.Close()
	r := newTestProxy(t, Plan{Domains: []string{listed.Listener.Addr().String()}, Pattern: "/messages"}, env)

	response, answer := r.post(listed.URL+"/a%2Fb/messages?x=1;y", "hello")
	equal(t, answer, "/a%2Fb/messages?x=1;y hello")
	equal(t, response.TLS.PeerCertificates[0].Equal(listed.Certificate()), false)
	_, answer = r.post(listed.URL+"/models", "")
	equal(t, answer, "/models ")
	response, _ = r.post(other.URL+"/messages", "")
	equal(t, response.TLS.PeerCertificates[0].Equal(other.Certificate()), true)
	_, answer = r.post(plain.URL+"/messages", "plain")
	equal(t, answer, "/messages plain")

	rec := r.onlyRecord()
	equal(t, fmt.Sprintf("%s %d %s %q", rec.Agent, rec.Status, rec.Request.Body, rec.Error), `a 200 hello ""`)
	equal(t, rec.Response.Body, "/a%2Fb/messages?x=1;y hello")
}

func TestPlainHTTPIsKeptAlsoInATunnel(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	r := newTestProxy(t, loopback, nil)
	r.post(server.URL+"/direct", "")
	conn := r.connect(server.Listener.Addr().String())
	r.transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	r.post(server.URL+"/tunnelled", "")
	var urls []string
	for _, record := range r.records() {
		urls = append(urls, record.URL)
	}
	slices.Sort(urls)
	equal(t, strings.Join(urls, " "), server.URL+"/direct "+server.URL+"/tunnelled")
}

func TestAnyoneElseGets407(t *testing.T) {
	server, env := newServer(t, func(http.ResponseWriter, *http.Request) { t.Error("a stranger got through") })
	r := newTestProxy(t, loopback, env)
	another, _ := newTestProxy(t, loopback, env).transport.Proxy(nil)
	proxy, _ := r.transport.Proxy(nil)
	for _, proxy.User = range []*url.Userinfo{nil, url.User(proxyUser), another.User} {
		response, _ := r.post("http://"+server.Listener.Addr().String(), "")
		equal(t, response.StatusCode, http.StatusProxyAuthRequired)
		_, err := (&http.Client{Transport: r.transport}).Get(server.URL) //nolint:bodyclose // it fails
		contains(t, fmt.Sprint(err), "Proxy Authentication Required")
	}
	equal(t, len(r.records()), 0)
}

func TestCredentialsGoUpstreamAndAreNotKept(t *testing.T) {
	server, env := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.Header.Get("Cookie"), r.URL.RawQuery)
	})
	r := newTestProxy(t, loopback, env)
	_, answer := r.post(server.URL+"/?key=hidden-query", "my environment holds "+r.setup.Secret,
		"Authorization", "Bearer hidden-bearer", "X-Api-Key", "hidden-header", "Cookie", "id=hidden-cookie")
	equal(t, strings.Count(answer, "hidden"), 4)
	rec := fmt.Sprint(r.onlyRecord())
	contains(t, rec, "my environment")
	equal(t, strings.Contains(rec, "hidden") || strings.Contains(rec, r.setup.Secret), false)
}

func TestUntrustedServerIsRefusedWithTheReason(t *testing.T) {
	server, _ := newServer(t, func(http.ResponseWriter, *http.Request) { t.Error("the request was sent") })
	r := newTestProxy(t, loopback, nil)
	response, answer := r.post(server.URL, "prompt")
	equal(t, response.StatusCode, http.StatusBadGateway)
	contains(t, answer, "does not trust the certificate of 127.0.0.1")
	contains(t, r.onlyRecord().Error, "unknown authority")
}

func TestStreamsPassAtOnceAndCancelUpstream(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		for _, first := range []string{"", "data: one\n"} {
			t.Run(fmt.Sprintf("http2 %t after %q", http2, first), func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				cancelled := make(chan struct{})
				server, env := newServer(t, func(w http.ResponseWriter, r *http.Request) {
					if first == "" {
						cancel()
					} else {
						fmt.Fprint(w, first)
						_ = http.NewResponseController(w).Flush()
					}
					<-r.Context().Done()
					close(cancelled)
				})
				r := newTestProxy(t, loopback, env)
				r.transport.ForceAttemptHTTP2 = http2
				request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader("prompt"))
				response, err := r.transport.RoundTrip(request)
				if first != "" {
					must(t, err)
					defer response.Body.Close()
					equal(t, response.ProtoMajor == 2, http2)
					line, _ := bufio.NewReader(response.Body).ReadString('\n')
					equal(t, line, first)
				}
				cancel()
				<-cancelled
				rec := r.onlyRecord()
				equal(t, rec.Response.Body+rec.Error, first+hungUpError)
			})
		}
	}
}

func TestStreamThatBreaksIsBrokenForTheAgentToo(t *testing.T) {
	server, env := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	r := newTestProxy(t, loopback, env)
	response, err := (&http.Client{Transport: r.transport}).Get(server.URL)
	if err == nil {
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
	}
	equal(t, err != nil, true)
	contains(t, r.onlyRecord().Error, "INTERNAL_ERROR")
}

func TestWhatFindsNoRoomInMemoryStillPasses(t *testing.T) {
	server, env := newServer(t, echo)
	r := newTestProxy(t, loopback, env)
	const taken = maxBufferedBytes - 1000
	r.proxy.recorder.reserve(taken)
	prompt := strings.Repeat("word ", 50_000)
	_, answer := r.post(server.URL, prompt)
	equal(t, answer == "/ "+prompt, true)
	r.stop()
	r.proxy.recorder.reserve(-taken)
	rec := r.onlyRecord()
	equal(t, rec.Cut && rec.Request.Size+rec.Response.Size <= 1000, true)
}

func TestFailureToStoreIsOnlyLogged(t *testing.T) {
	server, env := newServer(t, echo)
	r := newTestProxy(t, Plan{Domains: loopback.Domains, Store: filepath.Join(t.TempDir(), "missing", "file")}, env)
	for range 2 {
		_, answer := r.post(server.URL, "hello")
		equal(t, answer, "/ hello")
	}
	equal(t, strings.Count(r.logged(), "an exchange is not recorded"), 2)
}

// Only the user's proxy knows the way to the names here, and it leads all to the test's servers.
func TestUsersProxyIsStillUsed(t *testing.T) {
	secure, env := newServer(t, echo)
	plain := httptest.NewServer(http.HandlerFunc(echo))
	defer plain.Close()
	company := &goproxy.ProxyHttpServer{
		Logger:      log.New(io.Discard, "", 0),
		ConnectDial: func(network, _ string) (net.Conn, error) { return net.Dial(network, secure.Listener.Addr().String()) },
		Tr: &http.Transport{DialContext: func(_ context.Context, network, _ string) (net.Conn, error) {
			return net.Dial(network, plain.Listener.Addr().String())
		}},
	}
	asked := make(chan string, 10)
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Host + " " + r.Header.Get("Proxy-Authorization")
		company.ServeHTTP(w, r)
	}))
	defer gate.Close()
	env["ALL_PROXY"], env["NO_PROXY"] = "me:p%40ss@"+gate.Listener.Addr().String(), "inside.example.com"
	r := newTestProxy(t, Plan{Domains: []string{"example.com", "inside.example.com"}}, env)
	for address, host := range map[string]string{
		"https://example.com": "example.com:443", "https://other.example.com": "other.example.com:443", "http://example.com": "example.com",
	} {
		_, answer := r.post(address, "hello")
		equal(t, answer, "/ hello")
		equal(t, <-asked, host+" Basic "+basicAuth("me", "p@ss"))
	}
	via, err := r.proxy.transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: "inside.example.com"}})
	equal(t, via == nil && err == nil, true)
	equal(t, len(r.records()), 2)
}
