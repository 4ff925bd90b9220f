package proxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"crux/internal/traffic"
)

// maxBody is how much is kept of one request or response.
const maxBody = 16 << 20

// hungUpError is the error of an exchange that the agent did not read to its end.
const hungUpError = "the agent hung up"

// recording collects an exchange as it passes through the proxy. None of its methods blocks.
type recording struct {
	recorder *recorder

	mu       sync.Mutex // a request may still be going out as its response comes in
	exchange traffic.Exchange
	// isStored means that the exchange has been handed to the recorder.
	isStored bool
	// Once a part of a body has been dropped, these keep later parts from being appended after the gap.
	isRequestCut, isResponseCut bool
}

func (r *recorder) begin(request *http.Request, target url.URL) *recording {
	r.pending.Add(1)
	header := request.Header.Clone()
	header.Del("Proxy-Authorization")
	header.Del("Proxy-Connection")
	return &recording{recorder: r, exchange: traffic.Exchange{
		Agent: r.plan.Agent, Started: time.Now(), Method: request.Method, URL: target.String(),
		RequestHeader: header, Secrets: append(credentials(request), r.secrets...), Error: hungUpError,
	}}
}

// update changes the exchange, unless it has been stored.
func (r *recording) update(apply func(*traffic.Exchange)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isStored {
		apply(&r.exchange)
	}
}

func (r *recording) addRequestData(data []byte) {
	r.update(func(e *traffic.Exchange) { r.appendBody(&e.RequestBody, &r.isRequestCut, data) })
}

func (r *recording) setResponse(response *http.Response) {
	r.update(func(e *traffic.Exchange) {
		e.Status = response.StatusCode
		e.ResponseHeader = response.Header.Clone()
		e.FirstByte = time.Since(e.Started)
		if e.Status == http.StatusSwitchingProtocols {
			e.Error = ""
		}
	})
}

func (r *recording) addResponseData(data []byte) {
	r.update(func(e *traffic.Exchange) {
		if len(e.ResponseBody) == 0 && len(data) > 0 {
			e.FirstByte = time.Since(e.Started)
		}
		r.appendBody(&e.ResponseBody, &r.isResponseCut, data)
	})
}

func (r *recording) appendBody(body *[]byte, cut *bool, data []byte) {
	size := min(len(data), maxBody-len(*body))
	if *cut || !r.recorder.reserve(size) {
		size = 0
	}
	*body = append(*body, data[:size]...)
	*cut = *cut || size < len(data)
}

// setResult notes the error with which the response ended: io.EOF if it is complete.
func (r *recording) setResult(err error) {
	r.update(func(e *traffic.Exchange) {
		if errors.Is(err, io.EOF) {
			e.Error = ""
		} else if !errors.Is(err, context.Canceled) {
			e.Error = err.Error()
		}
	})
}

// store hands the exchange to the recorder, unless that has been done.
func (r *recording) store() {
	r.update(func(e *traffic.Exchange) {
		e.Duration = time.Since(e.Started)
		e.Cut = r.isRequestCut || r.isResponseCut
		r.isStored = true
		r.recorder.enqueue(*e)
		e.RequestBody = nil
		e.ResponseBody = nil
	})
}

// startNext starts the next exchange on a WebSocket, if the last one has been stored.
func (r *recording) startNext() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isStored {
		r.exchange.Started = time.Now()
		r.exchange.FirstByte = 0
		r.isStored = false
		r.isRequestCut = false
		r.isResponseCut = false
	}
}

func (r *recording) end() {
	r.store()
	r.recorder.pending.Add(-1)
}
