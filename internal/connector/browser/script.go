package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

const loadedScript = `/** @param {string} [passing] the URL of a document that is about to be replaced @returns {Promise<string>} its own */
(passing) => new Promise((resolve) => {
	if (document.readyState !== "loading" && location.href !== passing) resolve(location.href);
	document.addEventListener("readystatechange", () => resolve(location.href), { once: true });
})`

const countScript = `/** @param {string} selector @returns {?number} null if the selector is not valid */
(selector) => { try { return document.querySelectorAll(selector).length } catch { return null } }`

// Evaluate runs JavaScript in the page, awaits the result if it is a promise, and returns it
// as encoding/json would decode it. An exception in the page becomes the error.
func (p *Page) Evaluate(ctx context.Context, source string) (value any, err error) {
	err = p.do(ctx, func(ctx context.Context) error {
		params := runtime.EvaluateParams{Expression: source, ReturnByValue: new(true), AwaitPromise: new(true)}
		result, err := cdp.Call(ctx, p.session, runtime.Evaluate, params)
		if err == nil {
			value, err = decodeResult(result.Result, result.ExceptionDetails)
		}
		return err
	})
	return value, err
}

// Call is like Evaluate, but calls a function. The arguments are sent as JSON, and never become part of a script.
func (p *Page) Call(ctx context.Context, function string, args ...any) (value any, err error) {
	params := runtime.CallFunctionOnParams{FunctionDeclaration: function + "\n", ReturnByValue: new(true), AwaitPromise: new(true)}
	for _, arg := range args {
		encoded, err := json.Marshal(arg)
		if err != nil {
			return nil, err
		}
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: encoded})
	}
	err = p.do(ctx, func(ctx context.Context) error {
		result, err := p.callOnWindow(ctx, params)
		if err == nil {
			value, err = decodeResult(result.Result, result.ExceptionDetails)
		}
		return err
	})
	return value, err
}

// Preload runs a script now, and in each later document before the page's own scripts. It replaces the previous one.
func (p *Page) Preload(ctx context.Context, source string) error {
	return p.do(ctx, func(ctx context.Context) error {
		if p.preloaded != "" {
			previous := page.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: p.preloaded}
			if _, err := cdp.Call(ctx, p.session, page.RemoveScriptToEvaluateOnNewDocument, previous); err != nil {
				return err
			}
		}
		params := page.AddScriptToEvaluateOnNewDocumentParams{Source: source, RunImmediately: new(true)}
		added, err := cdp.Call(ctx, p.session, page.AddScriptToEvaluateOnNewDocument, params)
		p.preloaded = added.Identifier
		return err
	})
}

// callOnWindow calls a function on the global object. It only retries if the cached object
// belonged to an earlier document, in which case the function has not run.
func (p *Page) callOnWindow(ctx context.Context, params runtime.CallFunctionOnParams) (result runtime.CallFunctionOnResult, err error) {
	for range 3 {
		if p.window == "" {
			global, err := cdp.Call(ctx, p.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "window"})
			if err != nil {
				return result, err
			}
			p.window = global.Result.ObjectID
		}
		params.ObjectID = p.window
		result, err = cdp.Call(ctx, p.session, runtime.CallFunctionOn, params)
		message := fmt.Sprint(err)
		windowIsStale := strings.Contains(message, "Cannot find context") || strings.Contains(message, "Could not find object")
		if !windowIsStale {
			break
		}
		p.window = ""
	}
	return result, err
}

// callWithRetry repeats a Call that a navigation has cut off, as in a chain of redirects.
// The function must have no side effects.
func (p *Page) callWithRetry(ctx context.Context, function string, args ...any) (value any, err error) {
	for range 10 {
		value, err = p.Call(ctx, function, args...)
		if !errors.Is(err, errNavigated) {
			break
		}
	}
	return value, err
}

// Count returns how many elements match a CSS selector.
func (p *Page) Count(ctx context.Context, selector string) (int, error) {
	value, err := p.callWithRetry(ctx, countScript, selector)
	count, valid := value.(float64)
	if err == nil && !valid {
		err = fmt.Errorf("%q is not a valid CSS selector", selector)
	}
	return int(count), err
}

func decodeResult(object *runtime.RemoteObject, thrown *runtime.ExceptionDetails) (value any, err error) {
	switch {
	case thrown != nil:
		return nil, fmt.Errorf("the page's script threw %s", describeException(thrown))
	case object == nil:
	case object.UnserializableValue != "": // NaN, an infinity, -0 or a BigInt
		return strconv.ParseFloat(strings.TrimSuffix(string(object.UnserializableValue), "n"), 64)
	case len(object.Value) > 0:
		err = json.Unmarshal(object.Value, &value)
	}
	return value, err
}

func describeException(thrown *runtime.ExceptionDetails) string {
	exception := thrown.Exception
	switch {
	case exception == nil:
	case exception.Description != "":
		message, _, _ := strings.Cut(exception.Description, "\n    at ")
		return message
	case len(exception.Value) > 0:
		return string(exception.Value)
	}
	return thrown.Text
}
