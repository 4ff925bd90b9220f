package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"
)

const (
	// maxInlineSize is the largest body that is sent in a message. A larger one is transferred
	// first, in up to maxParts files, and the message only names those in its partsHeader.
	maxInlineSize = 16 << 10
	maxParts      = 3
	partsHeader   = "Crux-Parts"
)

func marshal(value any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return body.Bytes(), err
}

// encode returns a message with a value as its JSON body.
func (l *Link) encode(ctx context.Context, value any) (*nats.Msg, error) {
	body, err := marshal(value)
	if err != nil {
		return nil, err
	}
	return l.pack(ctx, body)
}

// pack returns a message with a JSON body. If that is large, it returns once the other side has it.
func (l *Link) pack(ctx context.Context, body []byte) (*nats.Msg, error) {
	message := &nats.Msg{Header: nats.Header{}}
	if len(body) <= l.fitPayload(maxInlineSize) {
		message.Data = body
		return message, nil
	}
	for _, part := range splitBody(body) {
		name, err := l.Upload(ctx, bytes.NewReader(part))
		if err != nil {
			return nil, err
		}
		message.Header.Add(partsHeader, name)
	}
	return message, nil
}

// splitBody makes a part of its own of a string that is most of a JSON body. Such a text
// then crosses once, although it comes again in another order, or for another agent.
func splitBody(body []byte) [][]byte {
	start, end := longestString(body)
	if end-start < len(body)/2 {
		return [][]byte{body}
	}
	return [][]byte{body[:start], body[start:end], body[end:]}
}

// longestString returns the places of the quotes around the longest string in a JSON text.
func longestString(text []byte) (start, end int) {
	opened := -1
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] != '"':
		case opened < 0:
			opened = i
		default:
			if i-opened > end-start {
				start = opened
				end = i
			}
			opened = -1
		}
	}
	return start, end
}

// decode reads what encode has made. It does not wait for the other side.
func (l *Link) decode(ctx context.Context, header nats.Header, data []byte, into any) error {
	parts := header.Values(partsHeader)
	if len(parts) == 0 {
		return json.Unmarshal(data, into)
	}
	if len(parts) > maxParts {
		return fmt.Errorf("a message has %d parts", len(parts))
	}
	var body bytes.Buffer
	for _, name := range parts {
		if err := l.Download(ctx, name, &body); err != nil {
			return err
		}
	}
	return json.Unmarshal(body.Bytes(), into)
}
