package browser

import (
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
)

// The ways in which a link ends.
var (
	errClosed        = errors.New("the page has been let go")
	errTabClosed     = errors.New("the browser's tab was closed")
	errCrashed       = errors.New("the browser's tab has crashed")
	errBrowserExited = errors.New("the browser has ended")
	errHung          = errors.New("the browser's tab has stopped answering")
)

// connection is a connection to a page's own socket. A chromedp context would also
// mirror the page's DOM and network traffic, and by default close the tab.
type connection struct {
	address address
	session *chromedp.Browser
	// ctx ends with the link, and its cause says why.
	ctx        context.Context
	disconnect context.CancelCauseFunc
	// dialog holds the dialog that opened last, until a call deals with it.
	dialog chan page.EventJavascriptDialogOpening
	// loading says that the next document is awaited; Chromium holds calls back meanwhile.
	// leaving says that Navigate asked for it.
	loading, leaving atomic.Bool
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
	conn, err := remote.DialContext(ctx, "ws://"+hostPort(to.Port)+path)
	if err != nil {
		return nil, errors.New("the page is not open any more, or its browser does not answer")
	}
	l := &connection{address: to, dialog: make(chan page.EventJavascriptDialogOpening, 1)}
	l.ctx, l.disconnect = context.WithCancelCause(context.Background())
	l.session, err = chromedp.NewBrowserTransport(l.ctx, eventTransport{conn, l}, chromedp.WithBrowserLogf(func(string, ...any) {}))
	return l, err
}

// eventTransport sees a page's events in their order, and before the replies that follow them.
type eventTransport struct {
	chromedp.Transport
	*connection
}

func (l eventTransport) Read(ctx context.Context, message *cdproto.Message) error {
	if err := l.Transport.Read(ctx, message); err != nil {
		l.disconnect(errBrowserExited)
		return err
	}
	switch method := string(message.Method); method {
	case inspector.Detached.Method:
		l.disconnect(errTabClosed)
	case inspector.TargetCrashed.Method:
		l.disconnect(errCrashed)
	case page.JavascriptDialogOpening.Method:
		var dialog page.EventJavascriptDialogOpening
		_ = json.Unmarshal(message.Params, &dialog) // one that cannot be read is dismissed all the same
		select {
		case <-l.dialog: // a person has answered that one
		default:
		}
		l.dialog <- dialog
	case page.FrameStartedNavigating.Method, page.FrameNavigated.Method, page.NavigatedWithinDocument.Method, page.FrameStoppedLoading.Method:
		var event struct {
			FrameID string
			Frame   struct{ ID string }
		}
		// The top frame has its page's id.
		if json.Unmarshal(message.Params, &event) == nil && event.FrameID+event.Frame.ID == l.address.Target {
			l.loading.Store(method == page.FrameStartedNavigating.Method)
			if method == page.FrameNavigated.Method {
				l.requests.abortAll()
			}
		}
	default:
		if strings.HasPrefix(method, "Network.") {
			if added := l.requests.handleEvent(method, message.Params); added != "" {
				go l.streamResponse(added) // its reply comes by way of this method
			}
		}
	}
	return nil
}
