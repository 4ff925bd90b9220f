package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"crux/internal/api"
	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/internal/connector/configedit"
	"crux/internal/traffic"
	"crux/pkg/types"
)

// maxBody leaves room for the largest message or script with every byte escaped.
const maxBody = 8 << 20

// handler serves a route. It returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (serve handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := serve(w, r); err != nil {
		fail(w, err)
	}
}

// get makes a route of a function whose input is in the address.
func get[In, Out any](read func(*query) In, do func(context.Context, In) (Out, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q := queryOf(r)
		in := read(q)
		if q.err != nil {
			return q.err
		}
		out, err := do(r.Context(), in)
		if err == nil {
			respond(w, http.StatusOK, out)
		}
		return err
	}
}

// post makes a route of a function whose input is the body.
func post[In, Out any](do func(context.Context, In) (Out, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		in, err := decode[In](w, r)
		if err != nil {
			return err
		}
		out, err := do(r.Context(), in)
		if err == nil {
			respond(w, http.StatusOK, out)
		}
		return err
	}
}

// decode reads the body to its end, since only then is a client that leaves noticed.
func decode[In any](w http.ResponseWriter, r *http.Request) (in In, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return in, refusef(http.StatusRequestEntityTooLarge, "the request is larger than %d MiB", maxBody>>20)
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

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = encode(w, body) // the client has left
}

func encode(w http.ResponseWriter, value any) error {
	encoder := json.NewEncoder(impatient{w})
	encoder.SetEscapeHTML(false) // as the commands print it
	return encoder.Encode(value)
}

// impatient gives up on a client that takes nothing.
type impatient struct{ w http.ResponseWriter }

func (i impatient) Write(data []byte) (int, error) {
	if err := http.NewResponseController(i.w).SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return i.w.Write(data)
}

// refusal is an error as a client gets it.
type refusal struct {
	status int
	Text   string `json:"error"`
	Line   int    `json:"line,omitempty"`
	// Taken is the script that a save would replace.
	Taken *author.Choice `json:"taken,omitempty"`
}

func (r refusal) Error() string { return r.Text }

func refusef(status int, format string, args ...any) error {
	return refusal{status: status, Text: fmt.Sprintf(format, args...)}
}

func fail(w http.ResponseWriter, err error) {
	answer, _ := errors.AsType[refusal](err)
	answer.Text = err.Error()
	if fault, ok := errors.AsType[*author.Fault](err); ok {
		answer.status = http.StatusUnprocessableEntity
		answer.Line = fault.Line
	} else if fault, ok := errors.AsType[*configedit.SyntaxError](err); ok {
		answer.status = http.StatusUnprocessableEntity
		answer.Line = fault.Line
	} else if taken, ok := errors.AsType[*catalog.TakenError](err); ok {
		top := taken.Scripts[len(taken.Scripts)-1]
		answer.Taken = &author.Choice{Name: top.ShortName, Origin: top.Origin, Path: top.Path, Revision: top.Revision()}
	}
	respond(w, cmp.Or(answer.status, statusOf(err)), answer)
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, api.ErrNoSupervisor), errors.Is(err, api.ErrLost):
		return http.StatusServiceUnavailable
	case errors.Is(err, types.ErrInvalid), errors.Is(err, catalog.ErrUnknown), errors.Is(err, author.ErrAmbiguous):
		return http.StatusBadRequest
	case errors.Is(err, traffic.ErrNotFound):
		return http.StatusNotFound
	}
	return http.StatusConflict
}
