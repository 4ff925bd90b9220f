package forge

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"unicode"
)

// Request is what a client has asked of a forge, in the words that explain its failure.
type Request struct {
	Repository Repository
	// Token is only kept out of the explanation.
	Token string
	// Action is a verb with its object: "open a pull request".
	Action string
	// Permission is what the token needs for it: "the scope write:repository".
	Permission string
}

// Failed explains a failed request. status is the answer's, or 0 if none came, and err is the network's
// error or the site's message. It returns an *Error, or the context's error if that has ended.
func (r Request) Failed(ctx context.Context, status int, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, explained := errors.AsType[*Error](err)
	switch {
	case explained:
	case status == 0:
		failure = r.unanswered(err)
	default:
		failure = r.answered(status, err)
	}
	return &Error{Cause: r.withoutToken(failure.Cause), Fix: failure.Fix, RetryAt: failure.RetryAt}
}

func (r Request) unanswered(err error) *Error {
	// The address says nothing new, and that of a log is signed.
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	host := r.host()
	if certErr, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{
			Cause: fmt.Sprintf("the certificate of %s is not trusted (%v)", host, certErr.Err),
			Fix:   "check forge.url, or add the certificate of its authority to those that this machine trusts",
		}
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return &Error{Cause: host + " does not speak HTTPS", Fix: "set forge.url to the address of its pages"}
	}
	// These have no fix, since a laptop off its network or its VPN meets them all.
	reason := r.summary(err)
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		reason = "its name does not resolve"
	} else if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		reason = "it does not answer in time"
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		reason = "it refuses the connection"
	}
	return &Error{Cause: "cannot reach " + host + ": " + reason}
}

func (r Request) answered(status int, err error) *Error {
	host := r.host()
	name := r.Repository.Owner + "/" + r.Repository.Name
	said := ""
	if text := r.summary(err); text != "" {
		said = " (" + text + ")"
	}
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	switch {
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests:
		return &Error{Cause: strings.TrimSpace(fmt.Sprintf("%s answers %d %s", host, status, http.StatusText(status)))}
	case status == http.StatusUnauthorized:
		return &Error{
			Cause: host + " refuses the token" + said,
			Fix:   "it may have expired: sign in again, or export a new one in its variable (see forge.token) and run `crux up`",
		}
	case status == http.StatusForbidden:
		return &Error{
			Cause: fmt.Sprintf("%s does not let the token %s in %s%s", host, r.Action, name, said),
			Fix:   "give the token " + r.Permission,
		}
	case status == http.StatusNotFound:
		return &Error{
			Cause: fmt.Sprintf("cannot %s in %s, since %s finds no such thing or hides it from the token", r.Action, name, host),
			Fix:   "check the remote's address and forge.url, and that the token has " + r.Permission + " in that repository",
		}
	case status >= 400:
		return &Error{
			Cause: fmt.Sprintf("%s refuses to %s in %s%s", host, r.Action, name, said),
			Fix:   "put that right at " + r.Repository.URL + "/" + name,
		}
	case notJSON || status >= 300:
		return &Error{
			Cause: host + " does not answer as a forge's API does",
			Fix:   "check forge.url and forge.kind, and that no sign-in page stands before the site",
		}
	}
	return &Error{Cause: "cannot read the answer of " + host + said}
}

func (r Request) host() string {
	address, err := url.Parse(r.Repository.URL)
	if err != nil || address.Host == "" {
		return "the forge"
	}
	return address.Host
}

// summary returns an error's text as a short line, or "" if it is a proxy's page.
func (r Request) summary(err error) string {
	const maxRunes = 300
	if err == nil || strings.Contains(strings.ToLower(err.Error()), "<html") {
		return ""
	}
	// Cutting the text first could leave half of the token.
	words := strings.FieldsFunc(r.withoutToken(err.Error()), func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })
	text := []rune(strings.Join(words, " "))
	if len(text) > maxRunes {
		return string(text[:maxRunes]) + "…"
	}
	return string(text)
}

func (r Request) withoutToken(text string) string {
	if r.Token == "" {
		return text
	}
	return strings.ReplaceAll(text, r.Token, "[token]")
}
