package forge

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// site answers requests without a network.
type site http.HandlerFunc

func (s site) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s(recorder, req)
	resp := recorder.Result()
	resp.Request = req
	return resp, nil
}

// get returns the status and the body of an answer.
func get(transport http.RoundTripper, address string) (string, error) {
	req, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	req.Header.Set("Authorization", "token secret")
	resp, err := (&http.Client{Transport: transport, CheckRedirect: checkRedirect}).Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body)), err
}

func TestTheCacheAlwaysAsks(t *testing.T) {
	bodies := map[string]string{}
	var answered int
	cache := newCache(site(func(w http.ResponseWriter, r *http.Request) {
		body, found := bodies[r.URL.Path]
		w.Header().Set("ETag", `"`+body+`"`)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "max-age=60")
		answered = http.StatusOK
		if !found {
			answered = http.StatusNotFound
		} else if r.Header.Get("If-None-Match") == w.Header().Get("ETag") {
			answered = http.StatusNotModified
			body = ""
		}
		w.WriteHeader(answered)
		fmt.Fprint(w, body)
	}), 100)
	expect := func(path, want string, sent int) {
		t.Helper()
		answered = 0
		if got, err := get(cache, "https://forge.test"+path); err != nil || got != want || answered != sent {
			t.Errorf("%s: got %q, %v, from a %d; want %q from a %d", path, got, err, answered, want, sent)
		}
	}
	bodies["/a"] = "old"
	expect("/a", "200 old", 200)
	expect("/a", "200 old", 304)
	bodies["/a"] = "new"
	expect("/a", "200 new", 200)
	expect("/a", "200 new", 304)
	delete(bodies, "/a")
	expect("/a", "404 ", 404)

	bodies["/large"] = strings.Repeat("x", 60)
	for range 2 {
		expect("/large", "200 "+bodies["/large"], 200)
	}
	filler := strings.Repeat("x", 20)
	for i := range 6 {
		bodies[fmt.Sprint("/", i)] = filler
		expect(fmt.Sprint("/", i), "200 "+filler, 200)
	}
	expect("/1", "200 "+filler, 304)
	expect("/0", "200 "+filler, 200)
}

func TestRateLimits(t *testing.T) {
	start := time.Date(2026, time.March, 1, 10, 0, 0, 0, time.UTC)
	// The site's clock is a day ahead.
	siteNow := start.Add(24 * time.Hour)
	exhausted := fmt.Sprint("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: ", siteNow.Add(time.Hour).Unix())
	for name, test := range map[string]struct {
		status       int
		header, body string
		// waits are the pauses after each such answer in a row.
		waits []time.Duration
	}{
		"the last that is allowed":   {200, exhausted, "", []time.Duration{time.Hour}},
		"one too many":               {403, exhausted, "", []time.Duration{time.Hour}},
		"seconds":                    {403, "Retry-After: 30", "", []time.Duration{30 * time.Second, 30 * time.Second}},
		"a date":                     {429, "Retry-After: " + siteNow.Add(time.Minute).Format(http.TimeFormat), "", []time.Duration{time.Minute}},
		"maintenance":                {503, "Retry-After: 300", "", []time.Duration{5 * time.Minute}},
		"a year":                     {429, "Retry-After: 31536000", "", []time.Duration{maxRateLimit}},
		"no time":                    {429, "Retry-After: soon", "", []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute}},
		"a secondary limit":          {403, "X-RateLimit-Remaining: 900", "You have exceeded a secondary rate limit.", []time.Duration{time.Minute}},
		"a lack of permission":       {403, "X-RateLimit-Remaining: 900", "Resource not accessible", nil},
		"an outage":                  {503, "", "Down", nil},
		"a success that mentions it": {200, "", "rate limit", nil},
	} {
		t.Run(name, func(t *testing.T) {
			now := start
			sent := 0
			limiter := newLimiter(site(func(w http.ResponseWriter, _ *http.Request) {
				sent++
				w.Header().Set("Date", siteNow.Format(http.TimeFormat))
				for line := range strings.Lines(test.header) {
					name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
					w.Header().Set(name, value)
				}
				w.WriteHeader(test.status)
				fmt.Fprint(w, test.body)
			}), func() time.Time { return now })
			expectPause := func(until time.Time) {
				t.Helper()
				_, err := get(limiter, "https://forge.test/a")
				if failure, ok := errors.AsType[*Error](err); !ok || !failure.RetryAt.Equal(until) || failure.Fix != "" {
					t.Fatalf("got %v, want a pause until %v", err, until)
				}
			}
			expectAnswer := func() {
				t.Helper()
				if got, err := get(limiter, "https://forge.test/a"); got != fmt.Sprint(test.status, " ", test.body) {
					t.Fatalf("got %q, %v", got, err)
				}
			}
			if test.waits == nil {
				expectAnswer()
				expectAnswer()
			}
			for i, wait := range test.waits {
				until := now.Add(wait)
				if test.status == http.StatusOK {
					expectAnswer()
				} else {
					expectPause(until)
				}
				now = until.Add(-time.Second)
				expectPause(until)
				if sent != i+1 {
					t.Fatalf("sent %d requests, want %d", sent, i+1)
				}
				now = until
			}
		})
	}
}

func TestTheTokenStaysWithItsSite(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{"https://forge.test", "https://forge.test", "token secret"},
		{"http://forge.test", "https://forge.test", "token secret"},
		{"https://forge.test", "http://forge.test", ""},
		{"https://forge.test", "https://forge.test:8443", ""},
		{"https://forge.test", "https://storage.forge.test", ""},
		{"https://forge.test", "https://storage.test", ""},
	} {
		guard := tokenGuard{site(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/first":
				http.Redirect(w, r, test.to+"/second", http.StatusFound)
			case "/second":
				http.Redirect(w, r, "/third", http.StatusFound)
			default:
				fmt.Fprint(w, r.Header.Get("Authorization"))
			}
		})}
		if got, err := get(guard, test.from+"/first"); got != "200 "+test.want {
			t.Errorf("from %s to %s: got %q, %v", test.from, test.to, got, err)
		}
	}
}

func TestARedirectCannotMakeAChangeSeemDone(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/new", http.StatusMovedPermanently)
		}
	}))
	defer server.Close()
	resp, err := NewHTTPClient().Post(server.URL+"/old", "application/json", nil)
	if err == nil {
		resp.Body.Close()
	}
	if failure, ok := errors.AsType[*Error](err); !ok || !strings.Contains(failure.Fix, "forge.url") {
		t.Errorf("got %v", err)
	}
}
