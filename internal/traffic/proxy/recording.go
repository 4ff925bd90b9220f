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

// maxBody is how much is kept of one request or answer.
const maxBody = 16 << 20

// hungUp is the error of an exchange that the agent did not read to its end.
const hungUp = "the agent hung up"

// recording gathers an exchange as it passes. No method of it waits for anything.
type recording struct {
	recorder *recorder

	mu       sync.Mutex // a request may still be going out as its answer comes in
	exchange traffic.Exchange
	// stored says that the exchange has left for the store.
	stored bool
	// requestCut and answerCut keep a body from going on after a gap.
	requestCut, answerCut bool
}

func (r *recorder) begin(request *http.Request, target url.URL) *recording {
	r.open.Add(1)
	header := request.Header.Clone()
	header.Del("Proxy-Authorization")
	header.Del("Proxy-Connection")
	return &recording{recorder: r, exchange: traffic.Exchange{
		Agent: r.plan.Agent, Started: time.Now(), Method: request.Method, URL: target.String(),
		RequestHeader: header, Secrets: append(credentials(request), r.secrets...), Error: hungUp,
	}}
}

func (r *recording) change(apply func(*traffic.Exchange)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stored {
		apply(&r.exchange)
	}
}

func (r *recording) sent(data []byte) {
	r.change(func(e *traffic.Exchange) { r.keep(&e.RequestBody, &r.requestCut, data) })
}

func (r *recording) answered(response *http.Response) {
	r.change(func(e *traffic.Exchange) {
		e.Status = response.StatusCode
		e.ResponseHeader = response.Header.Clone()
		e.FirstByte = time.Since(e.Started)
		if e.Status == http.StatusSwitchingProtocols {
			e.Error = ""
		}
	})
}

func (r *recording) received(data []byte) {
	r.change(func(e *traffic.Exchange) {
		if len(e.ResponseBody) == 0 && len(data) > 0 {
			e.FirstByte = time.Since(e.Started)
		}
		r.keep(&e.ResponseBody, &r.answerCut, data)
	})
}

func (r *recording) keep(body *[]byte, cut *bool, data []byte) {
	size := min(len(data), maxBody-len(*body))
	if *cut || !r.recorder.reserve(size) {
		size = 0
	}
	*body, *cut = append(*body, data[:size]...), *cut || size < len(data)
}

// finished notes how the answer ended.
func (r *recording) finished(err error) {
	r.change(func(e *traffic.Exchange) {
		if errors.Is(err, io.EOF) {
			e.Error = ""
		} else if !errors.Is(err, context.Canceled) {
			e.Error = err.Error()
		}
	})
}

// store hands the exchange over, unless that is done.
func (r *recording) store() {
	r.change(func(e *traffic.Exchange) {
		e.Duration = time.Since(e.Started)
		e.Cut = r.requestCut || r.answerCut
		r.stored = true
		r.recorder.add(*e)
		e.RequestBody = nil
		e.ResponseBody = nil
	})
}

// again starts the next exchange on a WebSocket, if the last one is stored.
func (r *recording) again() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stored {
		r.exchange.Started = time.Now()
		r.exchange.FirstByte = 0
		r.stored = false
		r.requestCut = false
		r.answerCut = false
	}
}

func (r *recording) end() {
	r.store()
	r.recorder.open.Add(-1)
}
