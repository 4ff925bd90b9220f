package web

import (
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard admits only requests from the page itself or from a client that is not a browser. A request for a route
// must also have the token.
func (s *Server) guard(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentSecurityPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"X-Frame-Options": "DENY", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		origin := r.Header.Get("Origin")
		hasForeignOrigin := origin != "" && origin != "http://"+r.Host
		opensPage := r.URL.Path == "/" && isNavigation(r)
		switch {
		case !s.isOwnHost(r.Host):
			writeError(w, httpErrorf(http.StatusForbidden,
				"this server answers only as 127.0.0.1:%s or localhost:%[1]s; a forward must keep the port", s.port))
		case hasForeignOrigin, isCrossOrigin(r) && !opensPage:
			writeError(w, httpErrorf(http.StatusForbidden, "a request from another site is refused"))
		case !strings.HasPrefix(r.URL.Path+"/", "/api/"):
			s.servePage(w, r)
		case !s.hasToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, httpErrorf(http.StatusUnauthorized,
				"this needs the token of the address that `crux web` printed; each start makes a new one"))
		default:
			routes.ServeHTTP(w, r)
		}
	})
}

// isOwnHost reports whether a Host header names this server. That rules out a name that someone else's DNS points
// at loopback.
func (s *Server) isOwnHost(host string) bool {
	name, hasPort := strings.CutSuffix(strings.ToLower(host), ":"+s.port)
	return (hasPort || s.port == "80") && slices.Contains([]string{"127.0.0.1", "localhost", "[::1]"}, name)
}

// isCrossOrigin reports a browser's request from another origin. That includes "same-site", which covers every
// port of this host and gets the cookie. Origin alone does not tell, as such a GET has none.
func isCrossOrigin(r *http.Request) bool {
	return !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}

func isNavigation(r *http.Request) bool { return r.Header.Get("Sec-Fetch-Dest") == "document" }

// cookieName includes the port, since all ports of a host share their cookies.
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
