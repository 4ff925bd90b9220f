package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"crux/pkg/types"
)

// MaxRequest leaves room for the largest message with every byte escaped.
const MaxRequest = 8 * types.MaxMessageSize

// Call is one operation, with its input and output.
type Call[In, Out any] struct {
	name string
	// open says that agents may make the call too.
	open bool
}

// Server routes calls to their handlers.
type Server struct {
	*http.ServeMux
	identify func(token string) (agent string, ok bool)
}

// NewServer returns a server that knows agents by their tokens. A caller with no
// token is the user, since nobody else can open the socket.
func NewServer(identify func(token string) (agent string, ok bool)) *Server {
	return &Server{ServeMux: http.NewServeMux(), identify: identify}
}

type callerKey struct{}

// Caller returns the agent that made a call, or types.User.
func Caller(ctx context.Context) string {
	caller, _ := ctx.Value(callerKey{}).(string)
	return caller
}

type failure struct {
	Error string `json:"error"`
}

// Handle serves the call.
func (c Call[In, Out]) Handle(server *Server, handler func(context.Context, In) (Out, error)) {
	server.HandleFunc("POST /api/"+c.name, func(w http.ResponseWriter, r *http.Request) {
		caller, err := c.authorize(server, r)
		if err != nil {
			Refuse(w, err)
			return
		}
		// Only once the body is read to its end does the server notice a client that leaves.
		var in In
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequest))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			err = fmt.Errorf("it is over the limit of %d MiB; send it in parts", MaxRequest>>20)
		} else if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err != nil {
			Refuse(w, types.Invalidf("cannot read the request: %v", err))
			return
		}
		if out, err := handler(context.WithValue(r.Context(), callerKey{}, caller), in); err != nil {
			Refuse(w, err)
		} else {
			respond(w, http.StatusOK, out)
		}
	})
}

// kinds are the errors that a client can tell apart, by the status that carries each.
var kinds = map[int]error{
	http.StatusBadRequest:         types.ErrInvalid,
	http.StatusUnauthorized:       errToken,
	http.StatusForbidden:          ErrUserOnly,
	http.StatusServiceUnavailable: ErrNoSupervisor,
}

var errToken = errors.New("this token belongs to no agent of the team")

// Refuse answers a call with an error.
func Refuse(w http.ResponseWriter, err error) {
	status := http.StatusConflict
	for carrier, kind := range kinds {
		if errors.Is(err, kind) {
			status = carrier
		}
	}
	respond(w, status, failure{err.Error()})
}

func (c Call[In, Out]) authorize(server *Server, r *http.Request) (caller string, err error) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if token == "" {
		return types.User, nil
	}
	agent, ok := server.identify(token)
	if !ok {
		return "", errToken
	}
	if !c.open {
		return "", fmt.Errorf("%w: %s", ErrUserOnly, c.name)
	}
	return agent, nil
}

func respond(w http.ResponseWriter, status int, body any) {
	data, _ := json.Marshal(body) // the wire types hold nothing that can fail
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", fmt.Sprint(len(data)))
	w.WriteHeader(status)
	_, _ = w.Write(data) // a client that has left will ask again
}
