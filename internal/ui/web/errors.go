package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"crux/internal/api"
	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/internal/connector/configedit"
	"crux/internal/traffic"
	"crux/pkg/types"
)

// httpError is an error with its status, in the form in which a client gets it.
type httpError struct {
	status int
	Text   string `json:"error"`
	Line   int    `json:"line,omitempty"`
	// Taken is the script that a save would replace.
	Taken *author.Choice `json:"taken,omitempty"`
}

func (r httpError) Error() string { return r.Text }

func httpErrorf(status int, format string, args ...any) error {
	return httpError{status: status, Text: fmt.Sprintf(format, args...)}
}

func writeError(w http.ResponseWriter, err error) {
	answer, _ := errors.AsType[httpError](err)
	answer.Text = err.Error()
	if invalid, ok := errors.AsType[*author.ScriptError](err); ok {
		answer.status = http.StatusUnprocessableEntity
		answer.Line = invalid.Line
	} else if invalid, ok := errors.AsType[*configedit.SyntaxError](err); ok {
		answer.status = http.StatusUnprocessableEntity
		answer.Line = invalid.Line
	} else if taken, ok := errors.AsType[*catalog.NameTakenError](err); ok {
		top := taken.Scripts[len(taken.Scripts)-1]
		answer.Taken = &author.Choice{Name: top.ShortName, Origin: top.Origin, Path: top.Path, Revision: top.Revision()}
	}
	writeJSON(w, cmp.Or(answer.status, statusOf(err)), answer)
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
