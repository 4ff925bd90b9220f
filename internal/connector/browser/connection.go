package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
	"github.com/tidwall/gjson"
)

// The reasons why a connection ends.
var (
	errClosed        = errors.New("crux has disconnected from the page")
	errTabClosed     = errors.New("the browser's tab was closed")
	errCrashed       = errors.New("the browser's tab has crashed")
	errBrowserExited = errors.New("the browser has ended")
	errHung          = errors.New("the browser's tab has stopped answering")
)

// connection is a WebSocket to one page. crux does not use a chromedp context, which would
// also mirror the page's DOM and network traffic, and by default close the tab at its end.
type connection struct {
	address address
	session *chromedp.Browser
	// ctx ends with the connection, and its cause says why.
	ctx        context.Context
	disconnect context.CancelCauseFunc
	// dialog holds the dialog that opened last, until a call dismisses it.
	dialog chan page.EventJavascriptDialogOpening
	// loading says that the page is waiting for its next document. Chromium delays calls meanwhile.
	loading atomic.Bool
	// leaving says that crux itself is loading another URL.
	leaving atomic.Bool
	// window is the document's global object, on which functions are called.
	window   runtime.RemoteObjectID
	requests requestLog
}

func dial(ctx context.Context, to address) (*connection, error) {
	return dialSocket(ctx, to, "/devtools/page/"+to.Target)
}

func dialSocket(ctx context.Context, to address, path string) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	socket, err := remote.DialContext(ctx, "ws://"+hostPort(to.Port)+path)
	if err != nil {
		return nil, errors.New("the page is not open any more, or its browser does not answer")
	}
	c := &connection{address: to, dialog: make(chan page.EventJavascriptDialogOpening, 1)}
	c.ctx, c.disconnect = context.WithCancelCause(context.Background())
	c.session, err = chromedp.NewBrowserTransport(c.ctx, eventTransport{socket, c}, chromedp.WithBrowserLogf(func(string, ...any) {}))
	return c, err
}

// eventTransport handles a page's events as they are read. So it sees them in order,
// and before any reply that follows them.
type eventTransport struct {
	chromedp.Transport
	*connection
}

func (t eventTransport) Read(ctx context.Context, message *cdproto.Message) error {
	if err := t.Transport.Read(ctx, message); err != nil {
		t.disconnect(errBrowserExited)
		return err
	}
	method := string(message.Method)
	switch method {
	case inspector.Detached.Method:
		t.disconnect(errTabClosed)
	case inspector.TargetCrashed.Method:
		t.disconnect(errCrashed)
	case page.JavascriptDialogOpening.Method:
		var dialog page.EventJavascriptDialogOpening
		_ = json.Unmarshal(message.Params, &dialog) // a dialog is dismissed even if its event cannot be read
		select {
		case <-t.dialog: // a person must have answered the earlier dialog
		default:
		}
		t.dialog <- dialog
	case page.FrameStartedNavigating.Method, page.FrameNavigated.Method,
		page.NavigatedWithinDocument.Method, page.FrameStoppedLoading.Method:
		frameID := cmp.Or(gjson.GetBytes(message.Params, "frameId").Str, gjson.GetBytes(message.Params, "frame.id").Str)
		if frameID == t.address.Target { // the top frame has its page's id
			t.loading.Store(method == page.FrameStartedNavigating.Method)
			if method == page.FrameNavigated.Method {
				t.requests.abortAll()
			}
		}
	default:
		if strings.HasPrefix(method, "Network.") {
			if added := t.requests.handleEvent(method, message.Params); added != "" {
				go t.streamResponse(added) // it waits for a reply, which this method has to read
			}
		}
	}
	return nil
}
