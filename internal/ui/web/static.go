package web

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var pageFiles embed.FS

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

// servePage serves the page's files. They hold no user data, so only the index needs the token.
func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	name := "page" + r.URL.Path
	info, err := fs.Stat(pageFiles, name)
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		writeError(w, httpErrorf(http.StatusMethodNotAllowed, "the page takes only GET"))
	case r.URL.Path == "/":
		s.serveIndex(w, r)
	case err != nil || info.IsDir():
		writeError(w, httpErrorf(http.StatusNotFound, "there is no such file"))
	default:
		http.ServeFileFS(w, r, pageFiles, name)
	}
}

func (s *Server) serveIndex(w http.ResponseWriter, r *http.Request) {
	given := r.URL.Query().Get("token")
	if s.isToken(given) {
		http.SetCookie(w, &http.Cookie{
			Name: s.cookieName(), Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		})
	}
	// A browser sends no cookie when it comes from another site, such as the file that --open writes.
	// The page's own requests will have it, or else get 401.
	mayLackCookie := given == "" && isCrossOrigin(r)
	switch {
	case !s.isToken(given) && !s.hasToken(r) && !mayLackCookie:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = w.Write([]byte(lockedPage))
	case given != "" && isNavigation(r): // a browser keeps the cookie, so take the token out of its address bar
		http.Redirect(w, r, "/", http.StatusSeeOther)
	default:
		http.ServeFileFS(w, r, pageFiles, "page/index.html")
	}
}
