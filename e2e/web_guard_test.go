//go:build e2e

package e2e

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestWebGuards(t *testing.T) {
	w := startTeam(t, oneFake).startWebClient()
	manual, err := os.ReadFile("../docs/web.md")
	must(t, err)
	cookie, agents := "Cookie: crux-"+w.port+"="+w.token, w.ask("a", "env CRUX_TOKEN")
	for _, route := range append(regexp.MustCompile("(GET|POST) /api/[^`]+").FindAllString(string(manual), -1), "GET /api/nothing", "GET /api", "PUT /api/status") {
		w.bare(401, route, "{}")
		w.bare(401, route+"?token="+w.token, "{}")
		w.bare(401, route, "{}", "Authorization: Bearer "+agents)
		w.bare(403, route, "{}", cookie, "Origin: http://127.0.0.1:1")
		w.bare(403, route, "{}", cookie, "Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: document")
	}
	for header, status := range map[string]int{
		"Host: localhost:" + w.port: 200, "Origin: " + w.origin: 200, "Sec-Fetch-Site: same-origin": 200, "Sec-Fetch-Site: none": 200,
		"Host: crux.example:" + w.port: 403, "Host: localhost": 403, "Host: localhost:1": 403,
		"Origin: null": 403, "Origin: https://crux.example": 403, "Sec-Fetch-Site: cross-site": 403,
		"Authorization: Bearer wrong": 401,
	} {
		_, headers := w.bare(status, "GET /api/status", nil, cookie, header)
		contains(t, headers.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
		for name, value := range map[string]string{"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY", "Cache-Control": "no-store"} {
			equal(t, headers.Get(name), value)
		}
	}
	w.bare(401, "GET /api/status", nil, "Cookie: crux-"+w.port+"=")
	w.bare(401, "GET /api/status", nil, "Cookie: crux-1="+w.token)

	contains(t, w.gives(404, "GET /api/nothing", nil), `{"error":`)
	contains(t, w.gives(405, "GET /api/pause?name=a", nil), "POST")
	contains(t, w.gives(405, "POST /api/status", "{}"), "GET")
	contains(t, w.gives(413, "POST /api/send", strings.Repeat(" ", 8<<20+1)), "8 MiB")
	for _, body := range []string{"", "{", "[]", `{"name": "a"} {}`, `{"name": "a", "why": 1}`, "{\"name\": \"a\xff\"}"} {
		w.gives(400, "POST /api/pause", body)
	}
	equal(t, w.agent("a").Paused, false)
	contains(t, w.ask("a", "run "+cruxBinary+" web --port 0"), "only the user")
}

func TestWebAddressOpensThePage(t *testing.T) {
	w := webWithoutTeam(t, daemonFor(t))
	equal(t, w.address, "http://127.0.0.1:"+w.port+"/?token="+w.token)
	page, headers := w.bare(200, "GET /?token="+w.token, nil)
	contains(t, page, "app.js")
	cookie, err := http.ParseSetCookie(headers.Get("Set-Cookie"))
	must(t, err)
	equal(t, cookie.String(), "crux-"+w.port+"="+w.token+"; Path=/; HttpOnly; SameSite=Strict")

	// A browser is led on to an address without the token, even from another site.
	arriving := []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}
	_, headers = w.bare(303, "GET /?token="+w.token, nil, arriving...)
	equal(t, headers.Get("Location"), "/")
	contains(t, headers.Get("Set-Cookie"), w.token)
	_, headers = w.bare(200, "GET /", nil, arriving...)
	equal(t, headers.Get("Set-Cookie"), "")
	w.bare(200, "GET /", nil, "Cookie: "+cookie.Name+"="+cookie.Value)
	for _, route := range []string{"GET /", "GET /?token=", "GET /?token=wrong"} {
		locked, headers := w.bare(401, route, nil)
		contains(t, locked, "crux web")
		equal(t, headers.Get("Set-Cookie"), "")
	}
	w.bare(403, "GET /?token="+w.token, nil, "Host: crux.example:"+w.port)
	w.bare(403, "GET /", nil, "Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: iframe")
	_, headers = w.bare(200, "GET /app.js", nil)
	contains(t, headers.Get("Content-Type"), "javascript")
	for _, route := range []string{"GET /lib", "GET /lib/", "GET /../guard.go", "GET //api/status"} {
		w.bare(404, route, nil)
	}
	w.bare(405, "POST /", nil)
	w.mustFail(1, "is taken", "web", "--port", w.port)
	w.mustFail(2, "65535", "web", "--port", "65536")
}

func TestWebFindsAPortAndOpensABrowser(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	if usual, err := net.Listen("tcp4", "127.0.0.1:2789"); err == nil { // else it is taken already
		defer usual.Close()
	}
	tm.env["BROWSER"] = filepath.Join(tm.home, "browser")
	tm.write(tm.env["BROWSER"], "#!/bin/sh\nprintf %s \"$*\" >\"$HOME/new\" && mv \"$HOME/new\" \"$HOME/args\"\n")
	w := tm.startWebClient("--open")
	equal(t, w.port == "2789", false)
	var args []byte
	tm.eventually("the browser", func() bool {
		args, _ = os.ReadFile(filepath.Join(tm.home, "args"))
		return len(args) > 0
	})
	equal(t, strings.Contains(string(args), w.token), false)
	lead, err := os.ReadFile(string(args))
	must(t, err)
	contains(t, string(lead), w.address)
	info, err := os.Stat(string(args))
	must(t, err)
	equal(t, info.Mode(), 0o600)
	w.stop()
	_, err = os.Stat(filepath.Dir(string(args)))
	equal(t, os.IsNotExist(err), true)
	tm.startWebClient().bare(401, "GET /api/status", nil, w.bearer())
}
