package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// noteName is the file in an agent's home that holds the address of its page.
const noteName = "page.json"

// errNoPage says that an agent has no page in use.
var errNoPage = errors.New("no browser page is open")

// Screenshot returns as a PNG what the page of the agent with this home shows.
// It has a connection of its own, so a turn in progress does not notice.
func Screenshot(ctx context.Context, home string) ([]byte, error) {
	at := noted(home)
	if at.Target == "" {
		return nil, errNoPage
	}
	ctx, cancel := context.WithTimeout(ctx, hangLimit)
	defer cancel()
	l, err := dial(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoPage, err)
	}
	defer l.end(errClosed)
	shot, err := cdp.Call(ctx, l.session, page.CaptureScreenshot, page.CaptureScreenshotParams{}) // PNG is the default
	if err != nil {
		return nil, fmt.Errorf("the page gave no picture; it may have hung, or show a dialog: %w", err)
	}
	return shot.Data, nil
}

func (a address) note(home string) error {
	if home == "" {
		return nil
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	encoded, _ := json.Marshal(a) // a number and a string
	return os.WriteFile(filepath.Join(home, noteName), encoded, 0o600)
}

func noted(home string) (a address) {
	if encoded, err := os.ReadFile(filepath.Join(home, noteName)); err == nil {
		_ = json.Unmarshal(encoded, &a) // a broken note names no page
	}
	return a
}

func (a address) forget(home string) {
	if home != "" && noted(home) == a {
		_ = os.Remove(filepath.Join(home, noteName)) // a stale note names a page that is gone
	}
}
