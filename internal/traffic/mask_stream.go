package traffic

import (
	"strings"

	"crux/internal/redact"
)

// streamedKeys are the JSON fields in which the APIs stream text.
var streamedKeys = []string{"text", "delta", "content", "thinking", "partial_json", "arguments", "reasoning", "reasoning_content"}

// maskStream masks the secrets that are split over several events of a response.
func (s *secrets) maskStream(body string) string {
	for _, key := range streamedKeys {
		body = s.maskStreamedField(body, key)
	}
	return body
}

// maskStreamedField joins the values of every field named key, finds the secrets in the joined
// text, and removes them from the values.
func (s *secrets) maskStreamedField(body, key string) string {
	var pieces []literal
	var joined strings.Builder
	for literal := range literals(body) {
		if literal.key == key {
			pieces = append(pieces, literal)
			joined.WriteString(literal.text())
		}
	}
	if len(pieces) == 0 {
		return body
	}
	hidden := s.secretBytes(joined.String())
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

// secretBytes reports, for each byte of text, whether it belongs to a secret.
func (s *secrets) secretBytes(text string) []bool {
	spans := append(redact.Spans(text), [2]int{len(text) - s.partialSecretLength(text), len(text)})
	for _, secret := range s.values {
		for at := 0; strings.Contains(text[at:], secret); at += len(secret) {
			at += strings.Index(text[at:], secret)
			spans = append(spans, [2]int{at, at + len(secret)})
		}
	}
	hidden := make([]bool, len(text))
	for _, span := range spans {
		for at := span[0]; at < span[1]; at++ {
			hidden[at] = true
		}
	}
	return hidden
}
