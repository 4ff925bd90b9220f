package traffic

import (
	"net/http"
	"regexp"
	"strings"
	"sync"

	"crux/internal/redact"
)

const mask = "[redacted]"

var parameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([^?#&;=\s"]+)=([^#&\s"]+)`) })

func (s *secrets) maskKnown(text string) string {
	for _, secret := range s.values {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// maskText also masks what only looks like a credential, such as a key in a file that the agent read.
func (s *secrets) maskText(text string) string { return maskShapes(s.maskKnown(text)) }

// maskShapes spares most lines of a long text the patterns, which are slow.
func maskShapes(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if redact.MayHoldSecret(line) {
			line = redact.Text(line, nil)
		}
		out.WriteString(line)
	}
	return out.String()
}

func maskQuery(query string) string {
	return parameter().ReplaceAllStringFunc(query, func(pair string) string {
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
	body = s.maskEnd(s.maskKnown(s.maskPieces(body)))
	var out strings.Builder
	done := 0
	for literal := range literals(body) {
		text := literal.text()
		masked := s.maskText(text)
		if text != "" && s.isSecretField(literal.key) {
			masked = mask
		}
		if masked != text {
			out.WriteString(body[done:literal.start] + escape(masked))
			done = literal.start + len(literal.raw)
		}
	}
	body = out.String() + body[done:]
	if start := strings.TrimSpace(body); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") || isStream(body) {
		return body
	}
	return maskShapes(body)
}

// maskEnd masks the start of a secret in which a cut body ends.
func (s *secrets) maskEnd(body string) string {
	longest := 0
	for _, secret := range s.values {
		for n := len(secret) - 1; n > longest && n >= shortestSecret/2; n-- {
			if strings.HasSuffix(body, secret[:n]) {
				longest = n
			}
		}
	}
	if longest == 0 {
		return body
	}
	return body[:len(body)-longest] + mask
}

// maskPieces masks a secret that a stream spells out over several events.
func (s *secrets) maskPieces(body string) string {
	var pieces []literal
	var joined strings.Builder
	for literal := range literals(body) {
		switch literal.key {
		case "text", "delta", "content", "thinking", "partial_json", "arguments", "reasoning", "reasoning_content":
			pieces = append(pieces, literal)
			joined.WriteString(literal.text())
		}
	}
	hidden := s.find(joined.String())
	if hidden == nil {
		return body
	}
	var out strings.Builder
	done, at := 0, 0
	for _, piece := range pieces {
		text := piece.text()
		var kept []byte
		for i := range len(text) {
			if !hidden[at] {
				kept = append(kept, text[i])
			} else if at == 0 || !hidden[at-1] {
				kept = append(kept, mask...)
			}
			at++
		}
		if string(kept) != text {
			out.WriteString(body[done:piece.start] + escape(string(kept)))
			done = piece.start + len(piece.raw)
		}
	}
	return out.String() + body[done:]
}

// find marks the bytes of text that belong to a secret. It returns nil if none does.
func (s *secrets) find(text string) (hidden []bool) {
	for _, secret := range s.values {
		for at := 0; strings.Contains(text[at:], secret); at += len(secret) {
			if at += strings.Index(text[at:], secret); hidden == nil {
				hidden = make([]bool, len(text))
			}
			for i := range len(secret) {
				hidden[at+i] = true
			}
		}
	}
	return hidden
}

func isStream(body string) bool {
	body = strings.TrimLeft(body, "\ufeff\r\n")
	return strings.HasPrefix(body, "data:") || strings.HasPrefix(body, "event:") || strings.HasPrefix(body, "id:") || strings.HasPrefix(body, ":")
}
