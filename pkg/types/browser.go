package types

// Browser tells a connector how to reach an agent in a web page. A field that is
// not set leaves the connector's own choice.
type Browser struct {
	URL string `json:"url,omitempty"`
	// The CSS selectors of the prompt's box, of each answer, of what shows while one is
	// being written, of the button that sends, and of what shows until the user signs in.
	Input      string `json:"input,omitempty"`
	Message    string `json:"message,omitempty"`
	Generating string `json:"generating,omitempty"`
	Submit     string `json:"submit,omitempty"`
	SignIn     string `json:"sign_in,omitempty"`
	// Binary is the program to launch. Port is the debug port of one that the user
	// has started, and Match a part of the wanted page's URL or title.
	Binary   string `json:"binary,omitempty"`
	Port     int    `json:"port,omitempty"`
	Match    string `json:"match,omitempty"`
	Headless bool   `json:"headless,omitempty"`
	// Settle is the stillness that ends an answer where the page gives no sign, and
	// Timeout how long the page may show no progress. Both are in seconds.
	Settle  float64 `json:"settle,omitempty"`
	Timeout float64 `json:"timeout,omitempty"`
}
