package redact

import (
	"strings"
	"unicode"
)

// maskURL leaves the scheme, the host, the plain words of the path and the names
// in the query. It does not use net/url, which refuses what people write.
func maskURL(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	// A password may hold any of / ? # unescaped, while a path or a query may hold an @.
	if at := strings.LastIndex(rest, "@"); at >= 0 && hasUserinfo(rest[:at]) {
		rest = mask + rest[at:]
	}
	rest, fragment, _ := strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	segments := strings.Split(rest, "/")
	for i := len(segments) - 1; i > 0; i-- {
		if isTokenSegment(segments[i]) || i > 1 && namesSecret(segments[i-1]) && segments[i] != "" {
			segments[i] = mask
		}
	}
	url = scheme + "://" + strings.Join(segments, "/")
	if query != "" {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			pairs[i] = mask
			if name, value, _ := strings.Cut(pair, "="); strings.Trim(value, "=") != "" {
				pairs[i] = name + "=" + mask
			}
		}
		url += "?" + strings.Join(pairs, "&")
	}
	if fragment != "" {
		url += "#" + mask
	}
	return url
}

// hasUserinfo reports whether what stands before an @ is a user, not a host and a path.
func hasUserinfo(before string) bool {
	end := strings.IndexAny(before, "/?#")
	if end < 0 {
		return true
	}
	_, port, _ := strings.Cut(before[:end], ":")
	return strings.Trim(port, "0123456789") != ""
}

// isTokenSegment is true of long words, but for names such as "sequential-thinking".
func isTokenSegment(segment string) bool {
	hasDigit, hasUpper := strings.ContainsFunc(segment, unicode.IsDigit), strings.ContainsFunc(segment, unicode.IsUpper)
	return len(segment) >= 12 && (hasDigit || hasUpper) || len(segment) >= 20 && !strings.ContainsAny(segment, "-_.")
}
