package browser

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
)

// What is kept of a page's requests: how many, how much of each response's end, and how
// much the browser holds of responses that crux has not asked for yet.
const (
	maxRequests = 200
	tailSize    = 4 << 10
	bufferSize  = 8 << 20
)

// textFrame is the opcode of a WebSocket's message that is not binary.
const textFrame = 1

// State is how far a request has come.
type State string

// The states of a request.
const (
	Open State = "open"
	Done State = "done"
	// Aborted is the page's own doing, also by a reload. Broken is the network's.
	Aborted State = "aborted"
	Broken  State = "broken"
	// Closed is done or aborted: Chromium reports a stream with "no-store" as aborted also when it was read to its end.
	Closed State = "closed"
	// Sent is the state of a WebSocket's message, and Receiving that of a socket that is still open.
	// Dropped is that of one which has ended: Chromium does not say whether in good order.
	Sent      State = "sent"
	Receiving State = "receiving"
	Dropped   State = "dropped"
)

// Request is one that a page has made since WatchRequests.
type Request struct {
	// Carries says how much of the watched text is in its URL or body.
	Carries Match
	// Opaque says that its body is not text, and may hold anything.
	Opaque bool
	State  State
	// Status is 0 until the response begins.
	Status int
	// Tail is the end of the response so far, with JSON's escapes undone.
	Tail string
	// Shown says that the text which Requests was given has the response's last words.
	Shown bool
}

// requestLog follows a page's Network events. It keeps nothing unless a text is watched.
type requestLog struct {
	mu      sync.Mutex
	matcher *textMatcher
	list    []*trackedRequest
}

type trackedRequest struct {
	Request
	id      network.RequestID
	noStore bool
}

// WatchRequests forgets the page's requests so far, and notes those that follow. A stream
// that was open before is thus never among them. An empty text ends the watch.
func (p *Page) WatchRequests(ctx context.Context, text string) error {
	var watched *textMatcher
	if text != "" {
		watched = newTextMatcher(text)
	}
	p.requests.mu.Lock()
	p.requests.matcher = watched
	p.requests.list = nil
	p.requests.mu.Unlock()
	return p.do(ctx, func(ctx context.Context) (err error) {
		if watched == nil {
			_, err = cdp.Call(ctx, p.session, network.Disable, cdp.Empty{})
		} else {
			_, err = cdp.Call(ctx, p.session, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(bufferSize))})
		}
		return err
	})
}

// Requests lists what the page's scripts have asked for since WatchRequests, oldest first.
func (p *Page) Requests(shown string) []Request {
	shown = lettersOnly(lastBytes(shown, tailSize))
	p.requests.mu.Lock()
	defer p.requests.mu.Unlock()
	all := make([]Request, len(p.requests.list))
	for i, r := range p.requests.list {
		all[i] = r.Request
		all[i].Tail = unescape(strings.ToValidUTF8(r.Tail, ""))
		all[i].Shown = endsAs(r.Tail, shown)
	}
	return all
}

// networkEvent holds the fields that crux reads, of all the events.
type networkEvent struct {
	RequestID network.RequestID
	Type      network.ResourceType
	Request   struct {
		URL             string
		HasPostData     bool
		PostDataEntries []struct{ Bytes []byte }
	}
	Response struct {
		Status  int
		Headers struct {
			CacheControl string `json:"cache-control"`
		}
		Opcode      int
		PayloadData string
	}
	Data     []byte
	Canceled bool
}

// frame returns a WebSocket's message.
func (e networkEvent) frame() []byte {
	if e.Response.Opcode == textFrame {
		return []byte(e.Response.PayloadData)
	}
	decoded, _ := base64.StdEncoding.DecodeString(e.Response.PayloadData) // Chromium has encoded it
	return decoded
}

// handleEvent takes an event, and returns the id of a request that it has added.
func (r *requestLog) handleEvent(method string, params []byte) (added network.RequestID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var event networkEvent
	if r.matcher == nil || json.Unmarshal(params, &event) != nil {
		return ""
	}
	switch known := r.find(event.RequestID); {
	case method == network.WebSocketFrameSent.Method:
		if sent := r.matcher.describe("", event.frame(), Sent); sent.Carries != "" || sent.Opaque {
			r.add(&trackedRequest{Request: sent})
		}
	case method == network.WebSocketFrameReceived.Method && known == nil:
		r.add(&trackedRequest{Request: Request{State: Receiving, Tail: cloneTail(string(event.frame()))}, id: event.RequestID})
	case known != nil:
		known.update(method, event)
	case method == network.RequestWillBeSent.Method:
		if slices.Contains([]network.ResourceType{network.ResourceTypeFetch, network.ResourceTypeXHR, network.ResourceTypeEventSource}, event.Type) {
			var body []byte
			for _, entry := range event.Request.PostDataEntries {
				body = append(body, entry.Bytes...)
			}
			sent := r.matcher.describe(event.Request.URL, body, Open)
			sent.Opaque = sent.Opaque || event.Request.HasPostData && len(body) == 0 // Chromium keeps a Blob to itself
			r.add(&trackedRequest{Request: sent, id: event.RequestID})
			return event.RequestID
		}
	}
	return ""
}

func (r *requestLog) find(id network.RequestID) *trackedRequest {
	if i := slices.IndexFunc(r.list, func(known *trackedRequest) bool { return known.id == id }); i >= 0 && id != "" {
		return r.list[i]
	}
	return nil
}

// add keeps the first requests, since a turn's own are among them.
func (r *requestLog) add(next *trackedRequest) {
	if len(r.list) < maxRequests {
		r.list = append(r.list, next)
	}
}

func (r *trackedRequest) update(method string, event networkEvent) {
	switch method {
	case network.ResponseReceived.Method:
		r.Status = event.Response.Status
		r.noStore = strings.Contains(event.Response.Headers.CacheControl, "no-store")
	case network.DataReceived.Method:
		r.Tail = cloneTail(r.Tail + string(event.Data))
	case network.WebSocketFrameReceived.Method:
		r.Tail = cloneTail(r.Tail + "\n" + string(event.frame()))
	case network.WebSocketClosed.Method:
		r.State = Dropped
	case network.LoadingFinished.Method:
		r.State = Done
	case network.LoadingFailed.Method:
		switch {
		case !event.Canceled:
			r.State = Broken
		case r.noStore:
			r.State = Closed
		default:
			r.State = Aborted
		}
	}
}

// abortAll is for a document that has been replaced. Chromium reports no end of its requests.
func (r *requestLog) abortAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, known := range r.list {
		if known.State == Open || known.State == Receiving {
			known.State = Aborted
		}
	}
}

// streamResponse has the browser send a response's data with its events, and fetches what came before.
func (l *connection) streamResponse(id network.RequestID) {
	var earlier []byte
	if streamed, err := cdp.Call(l.ctx, l.session, network.StreamResourceContent, network.StreamResourceContentParams{RequestID: id}); err == nil {
		earlier = streamed.BufferedData
	} else if whole, err := cdp.Call(l.ctx, l.session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: id}); err == nil {
		earlier = whole.Body
	}
	l.requests.mu.Lock()
	defer l.requests.mu.Unlock()
	if known := l.requests.find(id); known != nil {
		known.Tail = cloneTail(string(earlier) + known.Tail)
	}
}

func cloneTail(text string) string { return strings.Clone(lastBytes(text, tailSize)) }
