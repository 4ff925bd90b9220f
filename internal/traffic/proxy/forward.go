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
	// Without this, a response that starts early would cut the request short. HTTP/2 is always full duplex.
	_ = http.NewResponseController(w).EnableFullDuplex()
	defer r.Body.Close()
	var rec *recording
	if p.domains.has(&target) && p.pattern.MatchString(target.String()) {
		rec = p.recorder.begin(r, target)
		defer rec.end() // ReverseProxy panics when a stream breaks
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
		if rec == nil {
			return
		}
		out.Header.Del("Sec-WebSocket-Extensions") // so that frames are not compressed
		if out.Body != nil {
			out.Body = &teeBody{ReadCloser: out.Body, onRead: rec.addRequestData}
		}
	}
	if rec != nil {
		relay.ModifyResponse = func(response *http.Response) error {
			rec.setResponse(response)
			socket, upgraded := response.Body.(io.ReadWriteCloser)
			switch {
			case response.StatusCode != http.StatusSwitchingProtocols:
				response.Body = &teeBody{ReadCloser: response.Body, onRead: rec.addResponseData, onEnd: rec.setResult}
			case upgraded && strings.EqualFold(response.Header.Get("Upgrade"), "websocket"):
				response.Body = recordWebSocket(socket, rec)
			}
			return nil
		}
	}
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		if r.Context().Err() != nil {
			return
		}
		err = upstreamError(target.Host, err)
		if rec != nil {
			rec.setResult(err)
			p.log.Print(err)
		}
		// All the models' APIs report errors in this form, so the agent will show it.
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadGateway)
		detail := map[string]any{"type": "proxy_error", "code": http.StatusBadGateway, "message": err.Error()}
		_ = json.NewEncoder(w).Encode(map[string]any{"error": detail})
	}
	relay.ServeHTTP(w, r)
}

func upstreamError(host string, err error) error {
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("crux's proxy does not trust the certificate of %s: %w; "+
			"if its authority is your own, name that in NODE_EXTRA_CA_CERTS", host, unverified.Err)
	}
	return fmt.Errorf("crux's proxy cannot reach %s: %w", host, err)
}

// teeBody passes what is read from a body to onRead, and the error that ends it to onEnd.
type teeBody struct {
	io.ReadCloser
	onRead func([]byte)
	onEnd  func(error)
}

func (t *teeBody) Read(data []byte) (int, error) {
	n, err := t.ReadCloser.Read(data)
	t.onRead(data[:n])
	if err != nil && t.onEnd != nil {
		t.onEnd(err)
	}
	return n, err
}
