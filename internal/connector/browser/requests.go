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
	Carries Share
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

// requests follows a page's Network events. It keeps nothing unless a text is watched.
type requests struct {
	mutex sync.Mutex
	text  *wording
	seen  []*request
}

type request struct {
	Request
	id      network.RequestID
	noStore bool
}

// WatchRequests forgets the page's requests so far, and notes those that follow. A stream
// that was open before is thus never among them. An empty text ends the watch.
func (p *Page) WatchRequests(ctx context.Context, text string) error {
	var watched *wording
	if text != "" {
		watched = newWording(text)
	}
	p.requests.mutex.Lock()
	p.requests.text = watched
	p.requests.seen = nil
	p.requests.mutex.Unlock()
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
	shown = letters(last(shown, tailSize))
	p.requests.mutex.Lock()
	defer p.requests.mutex.Unlock()
	all := make([]Request, len(p.requests.seen))
	for i, r := range p.requests.seen {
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

// note takes an event, and returns the id of a request that it has added.
func (r *requests) note(method string, params []byte) (added network.RequestID) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var event networkEvent
	if r.text == nil || json.Unmarshal(params, &event) != nil {
		return ""
	}
	switch known := r.find(event.RequestID); {
	case method == network.WebSocketFrameSent.Method:
		if sent := r.text.describe("", event.frame(), Sent); sent.Carries != "" || sent.Opaque {
			r.add(&request{Request: sent})
		}
	case method == network.WebSocketFrameReceived.Method && known == nil:
		r.add(&request{Request: Request{State: Receiving, Tail: tail(string(event.frame()))}, id: event.RequestID})
	case known != nil:
		known.update(method, event)
	case method == network.RequestWillBeSent.Method:
		if slices.Contains([]network.ResourceType{network.ResourceTypeFetch, network.ResourceTypeXHR, network.ResourceTypeEventSource}, event.Type) {
			var body []byte
			for _, entry := range event.Request.PostDataEntries {
				body = append(body, entry.Bytes...)
			}
			sent := r.text.describe(event.Request.URL, body, Open)
			sent.Opaque = sent.Opaque || event.Request.HasPostData && len(body) == 0 // Chromium keeps a Blob to itself
			r.add(&request{Request: sent, id: event.RequestID})
			return event.RequestID
		}
	}
	return ""
}

func (r *requests) find(id network.RequestID) *request {
	if i := slices.IndexFunc(r.seen, func(known *request) bool { return known.id == id }); i >= 0 && id != "" {
		return r.seen[i]
	}
	return nil
}

// add keeps the first requests, since a turn's own are among them.
func (r *requests) add(next *request) {
	if len(r.seen) < maxRequests {
		r.seen = append(r.seen, next)
	}
}

func (r *request) update(method string, event networkEvent) {
	switch method {
	case network.ResponseReceived.Method:
		r.Status = event.Response.Status
		r.noStore = strings.Contains(event.Response.Headers.CacheControl, "no-store")
	case network.DataReceived.Method:
		r.Tail = tail(r.Tail + string(event.Data))
	case network.WebSocketFrameReceived.Method:
		r.Tail = tail(r.Tail + "\n" + string(event.frame()))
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
func (r *requests) abortAll() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, known := range r.seen {
		if known.State == Open || known.State == Receiving {
			known.State = Aborted
		}
	}
}

// tap has the browser send a response's data with its events, and fetches what came before.
func (l *link) tap(id network.RequestID) {
	var earlier []byte
	if streamed, err := cdp.Call(l.life, l.session, network.StreamResourceContent, network.StreamResourceContentParams{RequestID: id}); err == nil {
		earlier = streamed.BufferedData
	} else if whole, err := cdp.Call(l.life, l.session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: id}); err == nil {
		earlier = whole.Body
	}
	l.requests.mutex.Lock()
	defer l.requests.mutex.Unlock()
	if known := l.requests.find(id); known != nil {
		known.Tail = tail(string(earlier) + known.Tail)
	}
}

func tail(text string) string { return strings.Clone(last(text, tailSize)) }
