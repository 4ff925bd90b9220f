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

// MaxRequestSize leaves room for the largest message with every byte escaped.
const MaxRequestSize = 8 * types.MaxMessageSize

// Server routes calls to their handlers.
type Server struct {
	*http.ServeMux
	// IsReadOnly, if set, reports whether an agent may make only the calls that change nothing.
	IsReadOnly func(agent string) bool
	identify   func(token string) (agent string, ok bool)
}

// NewServer returns a server that identifies agents by their tokens. A caller with no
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

type errorResponse struct {
	Error string `json:"error"`
}

// Handle registers the handler that serves the call.
func (c Call[In, Out]) Handle(server *Server, handler func(context.Context, In) (Out, error)) {
	server.HandleFunc("POST /api/"+c.name, func(w http.ResponseWriter, r *http.Request) {
		caller, err := c.authorize(server, r)
		if err != nil {
			WriteError(w, err)
			return
		}
		in, err := readRequest[In](w, r)
		if err != nil {
			WriteError(w, types.Invalidf("cannot read the request: %v", err))
			return
		}
		out, err := handler(context.WithValue(r.Context(), callerKey{}, caller), in)
		if err != nil {
			WriteError(w, err)
			return
		}
		respond(w, http.StatusOK, out)
	})
}

// readRequest decodes a request's body. It reads the body to its end, since
// net/http notices that a client has disconnected only after that.
func readRequest[In any](w http.ResponseWriter, r *http.Request) (in In, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequestSize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return in, fmt.Errorf("it is over the limit of %d MiB; send it in parts", MaxRequestSize>>20)
	}
	if err != nil {
		return in, err
	}
	err = json.Unmarshal(body, &in)
	return in, err
}

// errorsByStatus holds the errors that a client can tell apart, by their HTTP status.
var errorsByStatus = map[int]error{
	http.StatusBadRequest:         types.ErrInvalid,
	http.StatusUnauthorized:       errUnknownToken,
	http.StatusForbidden:          ErrUserOnly,
	http.StatusServiceUnavailable: ErrNoSupervisor,
}

var errUnknownToken = errors.New("this token belongs to no agent of the team")

// WriteError responds to a call with an error.
func WriteError(w http.ResponseWriter, err error) {
	status := http.StatusConflict
	for code, kind := range errorsByStatus {
		if errors.Is(err, kind) {
			status = code
		}
	}
	respond(w, status, errorResponse{err.Error()})
}

func (c Call[In, Out]) authorize(server *Server, r *http.Request) (caller string, err error) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if token == "" {
		return types.User, nil
	}
	agent, ok := server.identify(token)
	if !ok {
		return "", errUnknownToken
	}
	if !c.forAgents {
		return "", fmt.Errorf("%w: %s", ErrUserOnly, c.name)
	}
	if !c.isRead && server.IsReadOnly != nil && server.IsReadOnly(agent) {
		return "", fmt.Errorf("%s only drafts a plan, and can change nothing; give the plan as your answer", agent)
	}
	return agent, nil
}

func respond(w http.ResponseWriter, status int, body any) {
	data, _ := json.Marshal(body) // the wire types hold nothing that can fail
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", fmt.Sprint(len(data)))
	w.WriteHeader(status)
	_, _ = w.Write(data) // a client that has disconnected will ask again
}
