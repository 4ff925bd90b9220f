package forge

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	connectTimeout = 15 * time.Second
	answerTimeout  = 45 * time.Second
	// requestTimeout also covers reading the body, which may be a long log.
	requestTimeout = 3 * time.Minute
	maxRedirects   = 5
)

// NewHTTPClient returns a client for a forge's API. It asks for what it has seen before only if that has
// changed, and sends nothing while a rate limit lasts: the request fails at once, with an *Error that has
// RetryAt. It remembers both, so keep one for as long as the forge is in use.
func NewHTTPClient() *http.Client {
	network := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: answerTimeout,
		IdleConnTimeout:       90 * time.Second,
		ForceAttemptHTTP2:     true,
		// Without pings, a connection that died while the machine slept would be used again and again.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 20 * time.Second},
	}
	return &http.Client{
		Transport:     tokenGuard{newCache(newLimiter(network, time.Now), maxCacheBytes)},
		CheckRedirect: checkRedirect,
		Timeout:       requestTimeout,
	}
}

// checkRedirect refuses a redirect that turns a change into a GET, whose success would pass for the change's.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if next.Method == via[0].Method && len(via) <= maxRedirects {
		return nil
	}
	return &Error{
		Cause: via[0].URL.Host + " redirects its API to " + next.URL.Scheme + "://" + next.URL.Host + next.URL.Path,
		Fix:   "check forge.url, and the remote's address if the repository has moved",
	}
}

// tokenGuard takes the token out of a request that was redirected to another site. net/http would
// pass it on to a subdomain, to another port, and from HTTPS to HTTP.
type tokenGuard struct{ next http.RoundTripper }

func (g tokenGuard) RoundTrip(req *http.Request) (*http.Response, error) {
	first := req
	for first.Response != nil {
		first = first.Response.Request
	}
	if !sameSite(first.URL, req.URL) {
		req = req.Clone(req.Context())
		req.Header.Del("Authorization")
	}
	return g.next.RoundTrip(req)
}

// sameSite reports whether a redirect keeps its host and port, and is no less secure.
func sameSite(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}
