// Package api is the supervisor's only interface: JSON over HTTP on a Unix socket.
//
// Each operation is declared once, as a Call, which serves both sides: a client uses its Do method
// (client.go), and the supervisor its Handle method (server.go).
//
// To add a call, declare it with its request and response types in the calls_*.go file for its subject:
// team, agents, approvals, messages, tasks, usage or nodes. Then register its handler in one
// of the supervisor/serve_*.go files.
package api

// Call is one operation, with the types of its request and its response.
type Call[In, Out any] struct {
	// name is the last part of the call's URL.
	name string
	// forAgents lets agents make the call too. Without it, only the user may.
	forAgents bool
	// isRead marks a call that changes nothing, which Do repeats if a crash cuts it off.
	isRead bool
}

// None is the input or output of a call that has none.
type None struct{}
