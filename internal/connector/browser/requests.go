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

const (
	// maxRequests is how many of a page's requests are kept.
	maxRequests = 200
	// tailSize is how many bytes of each response's end are kept.
	tailSize = 4 << 10
	// bufferSize is how many bytes the browser keeps of responses that crux has not fetched yet.
	bufferSize = 8 << 20
)

// textFrame is the opcode of a WebSocket text message.
const textFrame = 1

// State is how far a request has come.
type State string

// The states of a request.
const (
	Open State = "open"
	Done State = "done"
	// Aborted means that the page cancelled the request, or reloaded.
	Aborted State = "aborted"
	// Broken means a network error.
	Broken State = "broken"
	// Closed means done or aborted. Chromium reports a stream with "no-store" as aborted even if it was read to its end.
	Closed State = "closed"
	// Sent is the state of a message that the page sent on a WebSocket.
	Sent State = "sent"
	// Receiving is the state of a WebSocket that is still open.
	Receiving State = "receiving"
	// Dropped is the state of a WebSocket that has closed. Chromium does not say whether it closed cleanly.
	Dropped State = "dropped"
)

// Request is a request that a page has made since WatchRequests.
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
	// Shown says that the text given to Requests ends as the response does, so the page shows all of it.
	Shown bool
}

// requestLog follows a page's Network events. It keeps nothing unless a text is watched.
type requestLog struct {
	mu      sync.Mutex
	matcher *textMatcher
	list    []*trackedRequest
}

// trackedRequest is a request as its events have described it. Its Tail is still escaped.
type trackedRequest struct {
	Request
	id      network.RequestID
	noStore bool
	// parsed caches the parsing of Tail, since a script polls Requests many times in a turn.
	parsed parsedTail
}

type parsedTail struct {
	raw, unescaped string
	texts          []string // see responseTexts
}

func parseTail(raw string) parsedTail {
	return parsedTail{raw: raw, unescaped: unescape(strings.ToValidUTF8(raw, "")), texts: responseTexts(raw)}
}

// WatchRequests forgets the page's requests so far, records those that follow, and looks for
// text in each. A stream that was already open is never among them. An empty text ends the watch.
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

// Requests lists the requests of the page's scripts since WatchRequests, oldest first.
// shown is the reply as the page shows it now.
func (p *Page) Requests(shown string) []Request {
	shown = lettersOnly(lastBytes(shown, tailSize))
	p.requests.mu.Lock()
	defer p.requests.mu.Unlock()
	all := make([]Request, len(p.requests.list))
	for i, r := range p.requests.list {
		if r.parsed.raw != r.Tail {
			r.parsed = parseTail(r.Tail)
		}
		all[i] = r.Request
		all[i].Tail = r.parsed.unescaped
		all[i].Shown = showsEnd(shown, r.parsed.texts)
	}
	return all
}

// networkEvent holds the fields that crux uses of any Network event.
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

func (e networkEvent) isFromScript() bool {
	return e.Type == network.ResourceTypeFetch || e.Type == network.ResourceTypeXHR || e.Type == network.ResourceTypeEventSource
}

// frame returns the payload of a WebSocket message.
func (e networkEvent) frame() []byte {
	if e.Response.Opcode == textFrame {
		return []byte(e.Response.PayloadData)
	}
	decoded, _ := base64.StdEncoding.DecodeString(e.Response.PayloadData) // Chromium has encoded it
	return decoded
}

// handleEvent handles a Network event. If that starts an HTTP request to follow, it returns the request's id.
func (r *requestLog) handleEvent(method string, params []byte) (added network.RequestID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var event networkEvent
	if r.matcher == nil || json.Unmarshal(params, &event) != nil {
		return ""
	}
	known := r.find(event.RequestID)
	switch {
	case method == network.WebSocketFrameSent.Method:
		sent := r.matcher.describe("", event.frame(), Sent)
		if sent.Carries != "" || sent.Opaque {
			r.add(&trackedRequest{Request: sent})
		}
	case method == network.WebSocketFrameReceived.Method && known == nil:
		r.add(&trackedRequest{Request: Request{State: Receiving, Tail: cloneTail(string(event.frame()))}, id: event.RequestID})
	case known != nil:
		known.update(method, event)
	case method == network.RequestWillBeSent.Method && event.isFromScript():
		var body []byte
		for _, entry := range event.Request.PostDataEntries {
			body = append(body, entry.Bytes...)
		}
		sent := r.matcher.describe(event.Request.URL, body, Open)
		if event.Request.HasPostData && len(body) == 0 {
			sent.Opaque = true // Chromium does not report the content of a Blob
		}
		r.add(&trackedRequest{Request: sent, id: event.RequestID})
		return event.RequestID
	}
	return ""
}

func (r *requestLog) find(id network.RequestID) *trackedRequest {
	if i := slices.IndexFunc(r.list, func(known *trackedRequest) bool { return known.id == id }); i >= 0 && id != "" {
		return r.list[i]
	}
	return nil
}

// add ignores requests beyond the limit. A turn's own requests are among the first.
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

// abortAll marks the open requests as aborted when the document is replaced, since Chromium reports no end for them.
func (r *requestLog) abortAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, known := range r.list {
		if known.State == Open || known.State == Receiving {
			known.State = Aborted
		}
	}
}

// streamResponse asks the browser to include a response's data in its events, and fetches the data that came before.
func (c *connection) streamResponse(id network.RequestID) {
	streamed, err := cdp.Call(c.ctx, c.session, network.StreamResourceContent, network.StreamResourceContentParams{RequestID: id})
	earlier := streamed.BufferedData
	if err != nil { // the response may have ended already
		whole, err := cdp.Call(c.ctx, c.session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: id})
		if err != nil {
			return
		}
		earlier = whole.Body
	}
	c.requests.mu.Lock()
	defer c.requests.mu.Unlock()
	if known := c.requests.find(id); known != nil {
		known.Tail = cloneTail(string(earlier) + known.Tail)
	}
}

func cloneTail(text string) string { return strings.Clone(lastBytes(text, tailSize)) }
