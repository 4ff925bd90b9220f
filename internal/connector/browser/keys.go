package browser

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

var modifiers = map[string]kb.Modifier{
	"alt": kb.ModifierAlt, "control": kb.ModifierCtrl, "ctrl": kb.ModifierCtrl, "meta": kb.ModifierMeta, "shift": kb.ModifierShift,
}

// keyDown returns the event for a name such as "Shift+Tab": any modifiers, and then
// a character or the DOM's name for a key.
func keyDown(name string) (input.DispatchKeyEventParams, error) {
	rest := name
	held := kb.ModifierNone
	for {
		prefix, after, _ := strings.Cut(rest, "+")
		modifier, isModifier := modifiers[strings.ToLower(prefix)]
		if !isModifier || after == "" {
			break
		}
		rest = after
		held |= modifier
	}
	key := findKey(rest)
	if key == nil {
		return input.DispatchKeyEventParams{}, fmt.Errorf("%q is not a key; "+
			"give a character, or a name such as Enter, Escape, ArrowUp or Shift+Tab", name)
	}
	if key.Shift {
		held |= kb.ModifierShift
	}
	event := input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyDown, Modifiers: held.Int64(),
		Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows,
	}
	if key.Print && held&^kb.ModifierShift == 0 {
		event.Text = key.Text
	}
	return event, nil
}

func findKey(name string) *kb.Key {
	if character, size := utf8.DecodeRuneInString(name); size > 0 && size == len(name) {
		if key := kb.Keys[character]; key != nil && key.Key == name {
			return key
		}
		return &kb.Key{Key: name, Text: name, Print: true}
	}
	if strings.EqualFold(name, "Space") {
		return kb.Keys[' ']
	}
	for _, key := range kb.Keys {
		if strings.EqualFold(key.Key, name) {
			return key
		}
	}
	return nil
}
