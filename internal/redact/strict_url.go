package redact

import (
	"strings"
	"unicode"
)

// maskURL masks all of a URL but the scheme, the host, the plain words of the path and the names
// in the query. It does not use net/url, which refuses some of what people write.
func maskURL(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	hasAt := strings.Contains(rest, "@")
	rest, fragment, _ := strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	// People leave / ? # and @ unescaped in a password, while a path may hold "/@scope".
	host, _, _ := strings.Cut(rest, "/")
	_, port, hasPort := strings.Cut(host[strings.LastIndex(host, "]")+1:], ":")
	isPassword := strings.Trim(port, "0123456789") != ""
	at := strings.LastIndex(rest, "@")
	switch {
	case at >= 0 && (strings.Contains(host, "@") || isPassword || hasPort && rest[at-1] != '/'):
		rest = mask + rest[at:]
	case hasAt && isPassword:
		return scheme + "://" + mask
	}
	segments := strings.Split(rest, "/")
	for i := len(segments) - 1; i > 0; i-- {
		if isTokenSegment(segments[i]) || i > 1 && IsSecretName(segments[i-1]) && segments[i] != "" {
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

// isTokenSegment reports whether a path's segment is a long word, and not a name such as "sequential-thinking".
func isTokenSegment(segment string) bool {
	hasDigit := strings.ContainsFunc(segment, unicode.IsDigit)
	hasUpper := strings.ContainsFunc(segment, unicode.IsUpper)
	return len(segment) >= 12 && (hasDigit || hasUpper) || len(segment) >= 20 && !strings.ContainsAny(segment, "-_.")
}
