package transport

import (
	"encoding/json"

	"crux/internal/connector/catalog"
)

// The calls that a hub makes about a node's connectors.
var (
	// Scripts replaces the node's copy of the hub's scripts.
	Scripts = Call[catalog.Set, struct{}]{Name: "scripts", Timeout: LeaseTimeout}
	// Scan and Recon return the same JSON as the API's calls of those names.
	Scan  = Call[ScanOptions, json.RawMessage]{Name: "scan"}
	Recon = Call[ScanOptions, json.RawMessage]{Name: "recon"}
	// Screenshot takes an agent's name, and returns a PNG of its page.
	Screenshot = Call[string, []byte]{Name: "screenshot"}
)

// ScanOptions holds the options of Scan (Fresh) and of Recon (the others).
type ScanOptions struct {
	Fresh     bool   `json:"Fresh"`
	Connector string `json:"Connector"`
	Semantic  bool   `json:"Semantic"`
}
