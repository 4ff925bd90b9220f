package forge

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// firstBackoff is the wait after a refusal that names no time. It doubles with each one in a row, as GitHub asks.
	firstBackoff = time.Minute
	maxBackoff   = 16 * time.Minute
	// maxRateLimit keeps one wrong header from stopping the work for days.
	maxRateLimit = 2 * time.Hour
)

// limiter fails requests to a host that has asked for a pause, without sending them.
type limiter struct {
	next http.RoundTripper
	now  func() time.Time

	mu      sync.Mutex
	until   map[quota]time.Time
	backoff map[string]time.Duration // by host
}

// quota is what a limit applies to. GitHub counts REST and GraphQL apart, and api is "" for both.
type quota struct{ host, api string }

func newLimiter(next http.RoundTripper, now func() time.Time) *limiter {
	return &limiter{next: next, now: now, until: map[quota]time.Time{}, backoff: map[string]time.Duration{}}
}

func (l *limiter) RoundTrip(req *http.Request) (*http.Response, error) {
	q := quota{req.URL.Host, "rest"}
	if strings.HasSuffix(req.URL.Path, "/graphql") {
		q.api = "graphql"
	}
	if err := l.check(q); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	resp, err := l.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	refused := isRateLimited(resp)
	until := l.record(q, resp.Header, refused)
	if refused {
		resp.Body.Close()
		return nil, RateLimited(q.host, until)
	}
	return resp, nil
}

func (l *limiter) check(q quota) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	until := later(l.until[q], l.until[quota{host: q.host}])
	if l.now().Before(until) {
		return RateLimited(q.host, until)
	}
	return nil
}

// record notes the pause that an answer asks for, and returns its end. The last request that
// a quota allows succeeds, and asks for one too.
func (l *limiter) record(q quota, header http.Header, refused bool) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The monotonic clock stops while a laptop sleeps, and the site's does not.
	now := l.now().Round(0)
	reset, exhausted := quotaReset(header, now)
	wait, told := retryAfter(header, now)
	switch {
	case !refused:
		delete(l.backoff, q.host)
	case !told && !exhausted:
		wait = min(max(firstBackoff, 2*l.backoff[q.host]), maxBackoff)
		l.backoff[q.host] = wait
		told = true
	}
	host := quota{host: q.host}
	if exhausted {
		l.pause(q, now, reset)
	}
	if refused && told {
		l.pause(host, now, wait)
	}
	return later(l.until[q], l.until[host])
}

func (l *limiter) pause(q quota, now time.Time, wait time.Duration) {
	l.until[q] = later(l.until[q], now.Add(min(max(wait, time.Second), maxRateLimit)))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// isRateLimited reports whether a request was refused for coming too soon.
func isRateLimited(resp *http.Response) bool {
	told := resp.Header.Get("Retry-After") != ""
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusServiceUnavailable:
		return told
	case http.StatusForbidden:
		return told || resp.Header.Get("X-RateLimit-Remaining") == "0" || mentionsRateLimit(resp)
	}
	return false
}

// mentionsRateLimit looks at the start of the body, and leaves it to be read. Nothing else tells
// some of GitHub's secondary limits from a lack of permission.
func mentionsRateLimit(resp *http.Response) bool {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10))
	unread(resp, start)
	return bytes.Contains(bytes.ToLower(start), []byte("rate limit"))
}

// quotaReset returns how long it is until a quota that is used up starts anew.
func quotaReset(header http.Header, now time.Time) (wait time.Duration, exhausted bool) {
	seconds, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil || header.Get("X-RateLimit-Remaining") != "0" {
		return 0, false
	}
	return time.Unix(seconds, 0).Sub(siteTime(header, now)), true
}

// retryAfter reads the header Retry-After, which holds seconds or a date.
func retryAfter(header http.Header, now time.Time) (wait time.Duration, ok bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(siteTime(header, now)), true
	}
	return 0, false
}

// siteTime returns the time by the site's clock, which this machine's may not agree with.
func siteTime(header http.Header, now time.Time) time.Time {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		return date
	}
	return now
}
