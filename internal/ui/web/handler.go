package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"crux/pkg/types"
)

// maxBody leaves room for the largest message or script with every byte escaped.
const maxBody = 8 << 20

// handler serves a route. It returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (serve handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := serve(w, r); err != nil {
		writeError(w, err)
	}
}

// get makes a handler of a function whose input is read from the URL.
func get[In, Out any](read func(*query) In, do func(context.Context, In) (Out, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q := queryOf(r)
		in := read(q)
		if q.err != nil {
			return q.err
		}
		out, err := do(r.Context(), in)
		if err != nil {
			return err
		}
		writeJSON(w, http.StatusOK, out)
		return nil
	}
}

// post makes a handler of a function whose input is the JSON body.
func post[In, Out any](do func(context.Context, In) (Out, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		in, err := decode[In](w, r)
		if err != nil {
			return err
		}
		out, err := do(r.Context(), in)
		if err != nil {
			return err
		}
		writeJSON(w, http.StatusOK, out)
		return nil
	}
}

// decode parses the JSON body. It reads that to its end, since only then does net/http notice a client that
// leaves.
func decode[In any](w http.ResponseWriter, r *http.Request) (in In, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return in, httpErrorf(http.StatusRequestEntityTooLarge, "the request is larger than %d MiB", maxBody>>20)
	}
	if err != nil || !utf8.Valid(body) || !json.Valid(body) {
		return in, types.Invalidf("the body must be one JSON object, in UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return in, types.Invalidf("cannot read the request: %v", err)
	}
	return in, nil
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = encode(w, body) // fails only if the client has left
}

func encode(w http.ResponseWriter, value any) error {
	encoder := json.NewEncoder(deadlineWriter{w})
	encoder.SetEscapeHTML(false) // as the commands print it
	return encoder.Encode(value)
}

// deadlineWriter fails a write that the client does not accept within clientTimeout.
type deadlineWriter struct{ w http.ResponseWriter }

func (i deadlineWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(i.w).SetWriteDeadline(time.Now().Add(clientTimeout)); err != nil {
		return 0, err
	}
	return i.w.Write(data)
}
