package traffic

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"crux/internal/redact"
)

// minSecretLength is the length below which a value is masked only in a field that is named as a
// secret. Elsewhere it is more likely a plain word.
const minSecretLength = 8

// secrets holds an exchange's credentials, in each way that they may be escaped, longest first.
type secrets struct {
	values []string
	// isOAuth is set for an OAuth exchange, in which "code" is a credential.
	isOAuth bool
}

// findSecrets collects the credentials in an exchange's URL, headers and bodies.
func findSecrets(e Exchange, request, response Payload) *secrets {
	const maxOAuthRequest = 16 << 10
	s := &secrets{isOAuth: len(request.Body) < maxOAuthRequest && strings.Contains(request.Body, "grant_type")}
	for _, secret := range e.Secrets {
		s.learn(secret)
	}
	s.learnURL(e.URL)
	for _, payload := range []Payload{request, response} {
		s.learnHeader(payload.Header)
		if isForm(payload) {
			s.learnQuery(payload.Body)
		}
		for literal := range literals(payload.Body) {
			if s.isSecretField(literal.key) {
				s.learn(literal.text())
			}
		}
	}
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.values = slices.Compact(s.values)
	return s
}

func (s *secrets) learn(value string) {
	if len(value) < minSecretLength {
		return
	}
	escaped := escape(value)
	s.values = append(s.values, value, url.QueryEscape(value), url.PathEscape(value), escaped, strings.ReplaceAll(escaped, "/", `\/`))
	if plain, err := url.PathUnescape(value); err == nil && plain != value {
		s.learn(plain)
	}
}

func (s *secrets) learnHeader(header http.Header) {
	for name, values := range header {
		name = strings.ToLower(name)
		for _, value := range values {
			switch {
			case name == "cookie" || name == "set-cookie":
				for cookie := range strings.SplitSeq(value, ";") {
					s.learn(strings.Trim(cookie[strings.Index(cookie, "=")+1:], `" `))
					if name == "set-cookie" {
						break // the rest are attributes
					}
				}
			case isSecretHeader(name):
				s.learnCredential(value)
			case isURLHeader(name):
				s.learnURL(value)
			}
		}
	}
}

// learnCredential takes a header's value, which may start with a scheme such as Bearer.
func (s *secrets) learnCredential(value string) {
	scheme, token, hasScheme := strings.Cut(strings.TrimSpace(value), " ")
	token = strings.TrimSpace(token)
	if !hasScheme {
		token = scheme
	}
	s.learn(token)
	if login, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
		s.learnLogin(string(login))
	}
}

// learnLogin takes "user:password", or a token that stands in for the user.
func (s *secrets) learnLogin(login string) {
	user, password, _ := strings.Cut(login, ":")
	s.learn(cmp.Or(password, user))
}

func (s *secrets) learnURL(address string) {
	if login, _ := cutLogin(address); login != "" {
		s.learnLogin(login)
	}
	if at := strings.IndexAny(address, "?#"); at >= 0 {
		s.learnQuery(address[at:])
	}
}

func (s *secrets) learnQuery(query string) {
	for _, match := range queryParameter().FindAllStringSubmatch(query, -1) {
		if isSecretParameter(match[1]) {
			s.learn(match[2])
			s.learn(strings.ReplaceAll(match[2], "+", " "))
		}
	}
}

// cutLogin returns a URL's userinfo, and the URL without it. It does not use
// net/url, which refuses some of what programs send.
func cutLogin(address string) (login, rest string) {
	scheme, tail, _ := strings.Cut(address, "://")
	at := strings.LastIndex(tail[:strings.IndexAny(tail+"/", "/?#")], "@")
	if at < 0 {
		return "", address
	}
	return tail[:at], scheme + "://" + tail[at+1:]
}

func isSecretHeader(name string) bool {
	name = strings.ToLower(name)
	// The APIs report limits under names such as x-ratelimit-remaining-tokens.
	countsTokens := strings.Contains(name, "ratelimit") || strings.HasSuffix(name, "-token-count")
	return redact.IsSecretName(name) && !countsTokens || strings.Contains(name, "authentication") || strings.HasSuffix(name, "assertion")
}

func isURLHeader(name string) bool {
	return slices.Contains([]string{"location", "content-location", "referer"}, strings.ToLower(name))
}

func isSecretParameter(name string) bool {
	if plain, err := url.QueryUnescape(name); err == nil {
		name = plain
	}
	return redact.IsSecretName(name) || (&secrets{isOAuth: true}).isSecretField(name)
}

// isSecretField knows only exact names, since a model's API is full of others,
// such as max_tokens, prompt_cache_key and signature, that have to stay.
func (s *secrets) isSecretField(name string) bool {
	switch strings.ToLower(strings.ReplaceAll(name, "_", "")) {
	case "accesstoken", "refreshtoken", "idtoken", "subjecttoken", "actortoken", "sessiontoken", "authorizationtoken",
		"clientsecret", "clientassertion", "codeverifier", "devicecode", "authorizationcode",
		"authorization", "apikey", "x-api-key", "rawkey", "privatekey", "secretaccesskey":
		return true
	case "code", "assertion", "password", "token":
		return s.isOAuth
	}
	return false
}

// isSecretInput judges a field of a tool's input, which can have any name. "token" is exempt,
// since a model's API gives that name to each piece of an answer.
func isSecretInput(name, value string) bool {
	return name != "token" && redact.IsSecret(name, value)
}

func isForm(payload Payload) bool {
	return strings.Contains(strings.ToLower(payload.Header.Get("Content-Type")), "x-www-form-urlencoded")
}
