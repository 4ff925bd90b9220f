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

	"crux/internal/fileutil"
)

// addressFile is the file in an agent's home that holds the address of its page.
const addressFile = "page.json"

// errNoPage says that an agent has no page in use.
var errNoPage = errors.New("no browser page is open")

// Screenshot returns a PNG of the page of the agent with this home.
// It opens its own connection, so it does not disturb a turn in progress.
func Screenshot(ctx context.Context, home string) ([]byte, error) {
	at := loadAddress(home)
	if at.Target == "" {
		return nil, errNoPage
	}
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	c, err := dial(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoPage, err)
	}
	defer c.disconnect(errClosed)
	shot, err := cdp.Call(ctx, c.session, page.CaptureScreenshot, page.CaptureScreenshotParams{}) // PNG is the default
	if err != nil {
		return nil, fmt.Errorf("the page gave no picture; it may have hung, or show a dialog: %w", err)
	}
	return shot.Data, nil
}

// save records the address in an agent's home, where another process can find it.
func (a address) save(home string) error {
	if home == "" {
		return nil
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	encoded, _ := json.Marshal(a) // a number and a string always encode
	return os.WriteFile(filepath.Join(home, addressFile), encoded, 0o600)
}

func loadAddress(home string) (a address) {
	_ = fileutil.ReadJSON(filepath.Join(home, addressFile), &a) // a missing or broken file counts as no page
	return a
}

func (a address) removeSaved(home string) {
	if home != "" && loadAddress(home) == a {
		_ = os.Remove(filepath.Join(home, addressFile)) // a stale file only names a page that is gone
	}
}
