package types

// Browser tells a connector how to reach an agent in a web page.
// For a field that is not set, the connector uses its own default.
type Browser struct {
	URL string `json:"url,omitempty"`
	// CSS selectors. Input is the box for the prompt, Message each answer, and Submit the send button.
	// Generating is visible while an answer is being written, and SignIn until the user has signed in.
	Input      string `json:"input,omitempty"`
	Message    string `json:"message,omitempty"`
	Generating string `json:"generating,omitempty"`
	Submit     string `json:"submit,omitempty"`
	SignIn     string `json:"sign_in,omitempty"`
	// Binary is the browser to launch. Port is the debug port of a browser that the user
	// has started, and Match a part of the URL or title of the page to use in it.
	Binary   string `json:"binary,omitempty"`
	Port     int    `json:"port,omitempty"`
	Match    string `json:"match,omitempty"`
	Headless bool   `json:"headless,omitempty"`
	// Settle is how long an answer must stay unchanged to count as finished, if the page does not signal that.
	// Timeout is how long the page may show no progress. Both are in seconds.
	Settle  float64 `json:"settle,omitempty"`
	Timeout float64 `json:"timeout,omitempty"`
}
