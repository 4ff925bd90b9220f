package forge

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxCacheBytes   = 32 << 20
	maxCacheEntries = 4096
)

// cache makes a GET conditional on the ETag of its last answer, since GitHub does not count a 304 against
// the rate limit. It never answers without asking, whatever Cache-Control allows.
//
// An ETag covers only the body. So a page of a list may keep its old Link header though the list has grown.
type cache struct {
	next     http.RoundTripper
	maxBytes int

	mu      sync.Mutex
	answers *simplelru.LRU[string, answer]
	bytes   int
}

type answer struct {
	header http.Header
	body   []byte
}

func newCache(next http.RoundTripper, maxBytes int) *cache {
	c := &cache{next: next, maxBytes: maxBytes}
	// This fails only for a size below 1.
	c.answers, _ = simplelru.NewLRU(maxCacheEntries, func(_ string, a answer) { c.bytes -= len(a.body) })
	return c
}

func (c *cache) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return c.next.RoundTrip(req)
	}
	key := req.Header.Get("Accept") + " " + req.URL.String()
	last, known := c.get(key)
	if known {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", last.header.Get("ETag"))
	}
	resp, err := c.next.RoundTrip(req)
	switch {
	case err != nil:
		return nil, err
	case known && resp.StatusCode == http.StatusNotModified:
		return last.restore(resp), nil
	case resp.StatusCode == http.StatusOK && resp.Header.Get("ETag") != "" && strings.Contains(resp.Header.Get("Content-Type"), "json"):
		return c.keep(key, resp)
	}
	return resp, nil
}

// restore turns a 304 into the answer that it confirms.
func (a answer) restore(resp *http.Response) *http.Response {
	resp.Body.Close()
	resp.Header.Del("Content-Length")
	header := a.header.Clone()
	maps.Copy(header, resp.Header)
	resp.Header = header
	resp.StatusCode = http.StatusOK
	resp.Status = "200 OK"
	resp.ContentLength = int64(len(a.body))
	resp.Body = io.NopCloser(bytes.NewReader(a.body))
	return resp
}

// keep stores an answer, unless it would push out much of the rest.
func (c *cache) keep(key string, resp *http.Response) (*http.Response, error) {
	limit := c.maxBytes / 4
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(limit)))
	if err != nil {
		resp.Body.Close()
		return nil, err
	}
	if len(body) < limit {
		c.put(key, answer{resp.Header.Clone(), body})
	}
	unread(resp, body)
	return resp, nil
}

// unread puts back what was read of a body.
func unread(resp *http.Response, start []byte) {
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
}

func (c *cache) get(key string) (answer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers.Get(key)
}

func (c *cache) put(key string, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers.Remove(key)
	c.answers.Add(key, a)
	c.bytes += len(a.body)
	for c.bytes > c.maxBytes {
		c.answers.RemoveOldest()
	}
}
