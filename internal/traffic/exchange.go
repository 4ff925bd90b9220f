// Package traffic stores what agents send to their models' APIs and what comes back, without
// credentials, and decodes it for people to read. Start with Store.Add in write.go: an Exchange
// is decompressed (body.go), masked (secrets.go, mask.go) and decoded (decode.go) into a Record.
package traffic

import (
	"net/http"
	"time"

	"crux/pkg/types"
)

// Exchange is one request and its response, as a proxy saw them.
type Exchange struct {
	Agent   string
	Started time.Time
	// FirstByte and Duration both count from Started.
	FirstByte, Duration           time.Duration
	Method, URL                   string
	Status                        int
	RequestHeader, ResponseHeader http.Header
	// The bodies are as on the wire, still compressed.
	RequestBody, ResponseBody []byte
	// Cut means that a body is incomplete.
	Cut   bool
	Error string
	// Secrets are masked wherever they appear, and never stored.
	Secrets []string
}

// Summary is what a list shows of a stored exchange.
type Summary struct {
	ID          int64     `json:"id"`
	Agent       string    `json:"agent"`
	Started     time.Time `json:"started"`
	FirstByteMS float64   `json:"first_byte_ms"`
	DurationMS  float64   `json:"duration_ms"`
	Method      string    `json:"method"`
	URL         string    `json:"url"`
	// Status is 0 if no response came.
	Status int `json:"status"`
	// API is empty for an exchange that is not a call of a known model API.
	API   string `json:"api"`
	Model string `json:"model"`
	// Prompt and Reply are the starts of the last thing said to the model and of its answer.
	Prompt     string       `json:"prompt"`
	Reply      string       `json:"reply"`
	StopReason string       `json:"stop_reason"`
	Tokens     types.Tokens `json:"tokens"`
	Cut        bool         `json:"cut"`
	// Error is the connection's error, or else the API's.
	Error string `json:"error"`
}

// Record is all that is kept of an exchange.
type Record struct {
	Summary
	// Call is nil for an exchange that is not a call of a known model API.
	Call     *Call   `json:"call"`
	Request  Payload `json:"request"`
	Response Payload `json:"response"`
}

// Payload is a request or a response, decompressed and without credentials.
type Payload struct {
	Header http.Header `json:"headers"`
	Body   string      `json:"body"`
	// Encoding is "base64" for a body that is not text, and else empty.
	Encoding string `json:"encoding"`
	// Size is the number of bytes that were seen on the wire.
	Size int `json:"size"`
	// Note says why the body is missing or incomplete.
	Note string `json:"note"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
