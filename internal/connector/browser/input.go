package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
)

var (
	//go:embed locate.js
	locateScript string
	//go:embed field.js
	fieldScript string
)

// maxInsertedLines limits the lines that Input.insertText is used for. Chromium lays the page out
// again after each line, which takes many seconds for a few thousand.
const maxInsertedLines = 20

var errNoField = errors.New("nothing that takes text has the focus; click the page's input first")

// locate prepares an element for a "click" or gives it the "focus", and returns the result of locate.js.
func (p *Page) locate(ctx context.Context, selector, purpose string) (map[string]any, error) {
	value, err := p.Call(ctx, locateScript, selector, purpose)
	found, _ := value.(map[string]any)
	if problem, failed := found["fault"].(string); failed {
		return nil, fmt.Errorf("the selector %q %s", selector, problem)
	}
	return found, err
}

// Click clicks the first visible element that matches a CSS selector.
func (p *Page) Click(ctx context.Context, selector string) error {
	point, err := p.locate(ctx, selector, "click")
	if err != nil {
		return err
	}
	x, needsMouse := point["x"].(float64)
	y, _ := point["y"].(float64)
	if !needsMouse {
		return nil // something covers the element, so the script has clicked it
	}
	return p.do(ctx, func(ctx context.Context) error {
		event := input.DispatchMouseEventParams{
			Type: input.DispatchMouseEventTypeMousePressed, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: 1,
		}
		if _, err := cdp.Call(ctx, p.session, input.DispatchMouseEvent, event); err != nil {
			return err
		}
		event.Type = input.DispatchMouseEventTypeMouseReleased
		_, err := cdp.Call(ctx, p.session, input.DispatchMouseEvent, event)
		return err
	})
}

// Press presses a key such as "Enter" or "Shift+Tab" in an element. With no selector,
// it uses the element that has the focus.
func (p *Page) Press(ctx context.Context, selector, key string) error {
	event, err := keyDown(key)
	if err != nil {
		return err
	}
	if selector != "" {
		if _, err := p.locate(ctx, selector, "focus"); err != nil {
			return err
		}
	}
	return p.do(ctx, func(ctx context.Context) error {
		if _, err := cdp.Call(ctx, p.session, input.DispatchKeyEvent, event); err != nil {
			return err
		}
		event.Type = input.DispatchKeyEventTypeKeyUp
		event.Text = ""
		_, err := cdp.Call(ctx, p.session, input.DispatchKeyEvent, event)
		return err
	})
}

// Type inserts text at the caret, as an input method does. The page gets input events,
// which frameworks need, but no key events, so a newline submits nothing.
func (p *Page) Type(ctx context.Context, text string) error {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	if text == "" {
		return nil
	}
	value, err := p.Call(ctx, fieldScript)
	if err != nil {
		return err
	}
	field, editable := value.(map[string]any)
	if !editable {
		return errNoField
	}
	room, limited := field["room"].(float64)
	if limited && len(utf16.Encode([]rune(text))) > int(room) {
		return fmt.Errorf("the page's input has room for only %d characters, so nothing was typed; send a shorter text", int(room))
	}
	if field["kind"] == "input" && strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\n", " ")
		p.owner.Warn("The page's input holds one line, so line breaks were typed as spaces.")
	}
	// The script inserts text with line breaks into an editor, because Chromium would make a paragraph
	// of each line. That doubles empty lines, and the page can take it for Enter.
	breaks := strings.Count(text, "\n")
	needsScript := field["kind"] == "editor" && breaks > 0 || field["kind"] == "textarea" && breaks > maxInsertedLines
	if needsScript {
		value, err = p.Call(ctx, fieldScript, text)
		if err == nil && value == nil {
			return errNoField
		}
		return err
	}
	return p.do(ctx, func(ctx context.Context) error {
		_, err := cdp.Call(ctx, p.session, input.InsertText, input.InsertTextParams{Text: text})
		return err
	})
}
