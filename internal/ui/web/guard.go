package web

import (
	"crypto/subtle"
	"embed"
	"io/fs"
	"net/http"
	"slices"
	"strings"
)

//go:embed page
var page embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

const lockedPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>crux</title>
<h1>This page needs its token</h1>
<p>Open the address that <code>crux web</code> printed, with its <code>?token=</code>. Each start makes a new one.
<p>If you no longer have it, stop <code>crux web</code> and run <code>crux web --open</code>.
</html>
`

// guard lets through only what comes from the page itself or from a plain client,
// and to the routes only what has the token.
func (s *Server) guard(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"X-Frame-Options": "DENY", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		switch origin := r.Header.Get("Origin"); {
		case !s.isOwnHost(r.Host):
			fail(w, refusef(http.StatusForbidden, "this server answers only as 127.0.0.1:%s or localhost:%[1]s; a forward must keep the port", s.port))
		case origin != "" && origin != "http://"+r.Host, fromElsewhere(r) && (r.URL.Path != "/" || !isNavigation(r)):
			fail(w, refusef(http.StatusForbidden, "a request from another site is refused"))
		case !strings.HasPrefix(r.URL.Path+"/", "/api/"):
			s.servePage(w, r)
		case !s.hasToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, refusef(http.StatusUnauthorized, "this needs the token of the address that `crux web` printed; each start makes a new one"))
		default:
			routes.ServeHTTP(w, r)
		}
	})
}

// isOwnHost is false for a name that someone else's DNS has pointed at loopback.
func (s *Server) isOwnHost(host string) bool {
	name, hasPort := strings.CutSuffix(strings.ToLower(host), ":"+s.port)
	return (hasPort || s.port == "80") && slices.Contains([]string{"127.0.0.1", "localhost", "[::1]"}, name)
}

// fromElsewhere includes "same-site": to a browser that is any port of this host,
// and it sends the cookie along. A GET from there has no Origin.
func fromElsewhere(r *http.Request) bool {
	return !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}

func isNavigation(r *http.Request) bool { return r.Header.Get("Sec-Fetch-Dest") == "document" }

// cookieName has the port, since all ports of a host share their cookies.
func (s *Server) cookieName() string { return "crux-" + s.port }

func (s *Server) isToken(text string) bool {
	return subtle.ConstantTimeCompare([]byte(text), []byte(s.token)) == 1
}

func (s *Server) hasToken(r *http.Request) bool {
	if scheme, token, given := strings.Cut(r.Header.Get("Authorization"), " "); given {
		return strings.EqualFold(scheme, "Bearer") && s.isToken(token)
	}
	return slices.ContainsFunc(r.CookiesNamed(s.cookieName()), func(cookie *http.Cookie) bool { return s.isToken(cookie.Value) })
}

// servePage serves the page's files, which hold nothing of the user's.
func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	name := "page" + r.URL.Path
	switch info, err := fs.Stat(page, name); {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		fail(w, refusef(http.StatusMethodNotAllowed, "the page takes only GET"))
	case r.URL.Path == "/":
		s.serveIndex(w, r)
	case err != nil || info.IsDir():
		fail(w, refusef(http.StatusNotFound, "there is no such file"))
	default:
		http.ServeFileFS(w, r, page, name)
	}
}

func (s *Server) serveIndex(w http.ResponseWriter, r *http.Request) {
	given := r.URL.Query().Get("token")
	if s.isToken(given) {
		http.SetCookie(w, &http.Cookie{Name: s.cookieName(), Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	}
	// A browser holds the cookie back on the way from another site, as from the file
	// of --open. The page's own requests will have it, or else get 401.
	withheld := given == "" && fromElsewhere(r)
	switch {
	case !s.isToken(given) && !s.hasToken(r) && !withheld:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = w.Write([]byte(lockedPage))
	case given != "" && isNavigation(r): // only a browser has an address bar, and surely a cookie jar
		http.Redirect(w, r, "/", http.StatusSeeOther)
	default:
		http.ServeFileFS(w, r, page, "page/index.html")
	}
}
