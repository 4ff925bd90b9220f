package forge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFailuresAreExplained(t *testing.T) {
	request := Request{Repository{"https://forge.test", "acme", "shop"}, "s3cret-token", "open a pull request", "the scope repo"}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	_, certificateErr := get(NewHTTPClient().Transport, untrusted.URL)
	_, schemeErr := get(NewHTTPClient().Transport, strings.Replace(plain.URL, "http:", "https:", 1))
	network := func(err error) error {
		return &url.Error{Op: "Get", URL: "https://storage.test/log?sig=s3cret", Err: err}
	}

	for _, test := range []struct {
		status     int
		err        error
		cause, fix string
	}{
		{0, network(&net.DNSError{IsNotFound: true}), "cannot reach forge.test: its name does not resolve", ""},
		{0, network(os.ErrDeadlineExceeded), "it does not answer in time", ""},
		{0, network(syscall.ECONNREFUSED), "it refuses the connection", ""},
		{0, network(io.ErrUnexpectedEOF), "cannot reach forge.test: unexpected EOF", ""},
		{0, certificateErr, "the certificate of forge.test is not trusted", "add the certificate"},
		{0, schemeErr, "does not speak HTTPS", "forge.url"},
		{502, errors.New("s3cret-token"), "forge.test answers 502 Bad Gateway", ""},
		{401, errors.New("bad\ns3cret-token"), "refuses the token (bad [token])", "forge.token"},
		{401, errors.New(strings.Repeat("x", 292) + "s3cret-token and more"), "x[token] …", "forge.token"},
		{403, errors.New("<HTML>Denied"), "does not let the token open a pull request in acme/shop", "give the token the scope repo"},
		{404, nil, "cannot open a pull request in acme/shop", "the scope repo"},
		{422, errors.New("no commits"), "refuses to open a pull request in acme/shop (no commits)", "https://forge.test/acme/shop"},
		{200, json.Unmarshal([]byte("<html>"), new(any)), "does not answer as a forge's API does", "forge.kind"},
		{200, io.ErrUnexpectedEOF, "cannot read the answer", ""},
	} {
		got, _ := errors.AsType[*Error](request.Failed(t.Context(), test.status, test.err))
		if !strings.Contains(got.Cause, test.cause) || !strings.Contains(got.Fix, test.fix) || (got.Fix == "") != (test.fix == "") ||
			strings.Contains(got.Error(), "s3cret") || strings.Contains(got.Error(), "HTML>") {
			t.Errorf("%d, %v: got %#v", test.status, test.err, got)
		}
	}

	until := time.Now().Add(time.Hour)
	if got, _ := errors.AsType[*Error](request.Failed(t.Context(), 0, network(RateLimited("forge.test", until)))); !got.RetryAt.Equal(until) {
		t.Errorf("a rate limit: got %#v", got)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := request.Failed(ended, 0, network(io.EOF)); !errors.Is(err, context.Canceled) {
		t.Errorf("after the context has ended: got %v", err)
	}
}
