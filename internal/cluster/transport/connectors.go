package transport

import (
	"encoding/json"

	"crux/internal/connector/catalog"
)

// The calls that a hub makes about a node's connectors.
var (
	// Scripts replaces all that the node has of the hub's scripts.
	Scripts = Call[catalog.Set, struct{}]{Name: "scripts"}
	// Scan and Recon are answered as the API's calls of those names are.
	Scan  = Call[ScanOptions, json.RawMessage]{Name: "scan"}
	Recon = Call[ScanOptions, json.RawMessage]{Name: "recon"}
	// Screenshot gives as a PNG the page of the agent of a name.
	Screenshot = Call[string, []byte]{Name: "screenshot"}
)

// ScanOptions holds the options of a Scan, which is Fresh, or of a Recon.
type ScanOptions struct {
	Fresh     bool   `json:"Fresh"`
	Connector string `json:"Connector"`
	Semantic  bool   `json:"Semantic"`
}
