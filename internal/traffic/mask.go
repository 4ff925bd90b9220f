package traffic

import (
	"net/http"
	"regexp"
	"strings"
	"sync"

	"crux/internal/redact"
)

const mask = "[redacted]"

var queryParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([^?#&;=\s"]+)=([^#&\s"]+)`) })

func (s *secrets) maskKnown(text string) string {
	for _, secret := range s.values {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// maskText also masks what only looks like a credential, such as a key in a file that the agent read.
func (s *secrets) maskText(text string) string { return redact.Mask(s.maskKnown(text)) }

func maskQuery(query string) string {
	return queryParameter().ReplaceAllStringFunc(query, func(pair string) string {
		if name, _, _ := strings.Cut(pair, "="); isSecretParameter(name) {
			return name + "=" + mask
		}
		return pair
	})
}

func (s *secrets) maskURL(address string) string {
	_, address = cutLogin(address)
	if at := strings.IndexAny(address, "?#"); at >= 0 {
		address = address[:at] + maskQuery(address[at:])
	}
	return s.maskText(address)
}

func (s *secrets) maskPayload(p Payload) Payload {
	if isForm(p) {
		p.Body = maskQuery(p.Body)
	}
	p.Body = s.maskBody(p.Body)
	header := http.Header{}
	for name, values := range p.Header {
		for _, value := range values {
			switch {
			case isSecretHeader(name):
				value = mask
			case isURLHeader(name):
				value = s.maskURL(value)
			default:
				value = s.maskText(value)
			}
			header.Add(name, value)
		}
	}
	p.Header = header
	return p
}

// maskBody reads each JSON string as its receiver would, so that no escape hides
// a secret. What holds no secret stays byte for byte.
func (s *secrets) maskBody(body string) string {
	body = s.maskKnown(body)
	if n := s.partialSecretLength(body); n > 0 {
		body = body[:len(body)-n] + mask
	}
	var out strings.Builder
	done := 0
	for literal := range literals(body) {
		text := literal.text()
		masked := s.maskText(text)
		if text != "" && s.isSecretField(literal.key) || isSecretInput(literal.key, text) {
			masked = mask
		}
		out.WriteString(redact.Mask(body[done:literal.start]))
		done = literal.start + len(literal.raw)
		if masked == text {
			out.WriteString(literal.raw)
		} else {
			out.WriteString(escape(masked))
		}
	}
	body = out.String() + redact.Mask(body[done:])
	if startsAsJSON(strings.TrimSpace(body)) || isStream(body) {
		return body
	}
	return redact.Mask(body) // in other text, a secret and its name may span quotes
}

// partialSecretLength returns how many bytes at the end of a cut text are the start of a secret, or 0.
func (s *secrets) partialSecretLength(text string) (longest int) {
	for _, secret := range s.values {
		for n := min(len(secret)-1, len(text)); n > longest && n >= minSecretLength/2; n-- {
			if strings.HasSuffix(text, secret[:n]) {
				longest = n
			}
		}
	}
	return longest
}
