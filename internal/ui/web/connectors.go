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
	isFresh := q.Has("fresh") && q.Get("fresh") != "0" && q.Get("fresh") != "false"
	return api.NodeRequest{Node: q.Get("node"), Fresh: isFresh}
}

// callNode makes a call on a node, and decodes its answer into the type that a local call returns.
func callNode[Out any](ctx context.Context, s *Server, call api.Call[api.NodeRequest, json.RawMessage],
	request api.NodeRequest,
) (out Out, err error) {
	answer, err := call.Do(ctx, s.options.Client, request)
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal(answer, &out); err != nil {
		return out, fmt.Errorf("read the answer of the node %s: %w", request.Node, err)
	}
	return out, nil
}

// scan lists the installed agents. Like `crux scan`, it runs none of a project's scripts.
func (s *Server) scan(ctx context.Context, request api.NodeRequest) ([]connector.ScanResult, error) {
	if request.Node != "" {
		found, err := callNode[[]connector.ScanResult](ctx, s, api.Scan, request)
		return append([]connector.ScanResult{}, found...), err
	}
	scripts, _ := catalog.Active("") // the built-ins are there even if the user's folder cannot be read
	return append([]connector.ScanResult{}, connector.Scan(ctx, scripts, request.Fresh)...), ctx.Err()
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
		forNode := api.NodeRequest{Node: request.Node, Connector: request.Connector, Semantic: request.Semantic}
		return callNode[reconResult](ctx, s, api.Recon, forNode)
	}
	script, err := s.options.Script(request.Connector)
	if err != nil {
		return reconResult{}, err
	}
	result, err := recon.Run(ctx, script, recon.Options{Dir: s.options.Dir, Semantic: request.Semantic})
	return reconResult{result, result.SignInUnknown}, err
}
