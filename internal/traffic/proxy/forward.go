package proxy

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
)

// forward passes one request on, and its answer back as it comes.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request, target url.URL) {
	// Or an answer that starts early would cut the request short. HTTP/2 needs no telling.
	_ = http.NewResponseController(w).EnableFullDuplex()
	defer r.Body.Close()
	var kept *recording
	if p.domains.has(&target) && p.pattern.MatchString(target.String()) {
		kept = p.recorder.begin(r, target)
		defer kept.end() // a broken stream leaves by a panic
	}
	relay := httputil.ReverseProxy{Transport: p.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0)}
	relay.Rewrite = func(request *httputil.ProxyRequest) {
		out := request.Out
		out.URL = &target
		for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
			if values, ok := r.Header[name]; ok {
				out.Header[name] = values // ReverseProxy has dropped them
			}
		}
		if kept == nil {
			return
		}
		out.Header.Del("Sec-WebSocket-Extensions") // so that frames are not compressed
		if out.Body != nil {
			out.Body = &tap{ReadCloser: out.Body, saw: kept.sent}
		}
	}
	if kept != nil {
		relay.ModifyResponse = func(response *http.Response) error {
			kept.answered(response)
			socket, upgraded := response.Body.(io.ReadWriteCloser)
			switch {
			case response.StatusCode != http.StatusSwitchingProtocols:
				response.Body = &tap{ReadCloser: response.Body, saw: kept.received, ended: kept.finished}
			case upgraded && strings.EqualFold(response.Header.Get("Upgrade"), "websocket"):
				response.Body = tapSocket(socket, kept)
			}
			return nil
		}
	}
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		if r.Context().Err() != nil {
			return
		}
		err = explain(target.Host, err)
		if kept != nil {
			kept.finished(err)
			p.log.Print(err)
		}
		// The shape in which all the models' APIs report, so that the agent shows it.
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadGateway)
		_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{"type": "proxy_error", "code": http.StatusBadGateway, "message": err.Error()}})
	}
	relay.ServeHTTP(w, r)
}

func explain(host string, err error) error {
	if unverified := new(tls.CertificateVerificationError); errors.As(err, &unverified) {
		return fmt.Errorf("crux's proxy does not trust the certificate of %s: %w; if its authority is your own, name that in NODE_EXTRA_CA_CERTS", host, unverified.Err)
	}
	return fmt.Errorf("crux's proxy cannot reach %s: %w", host, err)
}

// tap shows what is read from a body.
type tap struct {
	io.ReadCloser
	saw   func([]byte)
	ended func(error)
}

func (t *tap) Read(data []byte) (int, error) {
	n, err := t.ReadCloser.Read(data)
	t.saw(data[:n])
	if err != nil && t.ended != nil {
		t.ended(err)
	}
	return n, err
}
