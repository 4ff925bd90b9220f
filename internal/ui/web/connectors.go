package web

import (
	"context"
	"encoding/json"
	"fmt"

	"crux/internal/api"
	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/recon"
)

func scanRequest(q *query) api.NodeRequest {
	return api.NodeRequest{Node: q.Get("node"), Fresh: q.Has("fresh") && q.Get("fresh") != "0" && q.Get("fresh") != "false"}
}

// callNode gives a node's answer the shape that this machine's own would have.
func callNode[Out any](ctx context.Context, s *Server, call api.Call[api.NodeRequest, json.RawMessage], request api.NodeRequest) (out Out, err error) {
	answer, err := call.Do(ctx, s.options.Client, request)
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal(answer, &out); err != nil {
		return out, fmt.Errorf("read the answer of the node %s: %w", request.Node, err)
	}
	return out, nil
}

// scan asks no script of a project's, like `crux scan`.
func (s *Server) scan(ctx context.Context, request api.NodeRequest) ([]connector.Sighting, error) {
	if request.Node != "" {
		found, err := callNode[[]connector.Sighting](ctx, s, api.Scan, request)
		return append([]connector.Sighting{}, found...), err
	}
	scripts, _ := catalog.Active("") // the built-ins are there even if the user's folder cannot be read
	return append([]connector.Sighting{}, connector.Scan(ctx, scripts, request.Fresh)...), ctx.Err()
}

type reconRequest struct {
	Connector string `json:"connector"`
	Semantic  bool   `json:"semantic"`
	Node      string `json:"node"`
}

type reconResult struct {
	recon.Result
	SignInUnknown bool `json:"sign_in_unknown"`
}

func (s *Server) recon(ctx context.Context, request reconRequest) (reconResult, error) {
	if request.Node != "" {
		return callNode[reconResult](ctx, s, api.Recon, api.NodeRequest{Node: request.Node, Connector: request.Connector, Semantic: request.Semantic})
	}
	script, err := s.options.Script(request.Connector)
	if err != nil {
		return reconResult{}, err
	}
	result, err := recon.Run(ctx, script, recon.Options{Dir: s.options.Dir, Semantic: request.Semantic})
	return reconResult{result, result.SignInUnknown}, err
}
