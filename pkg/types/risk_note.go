package types

// RiskNote explains one risk of a task.
type RiskNote struct {
	Risk Risk `json:"risk"`
	// Text is what the risk means, and Facts are what crux has seen, each on one line.
	Text  string   `json:"text"`
	Facts []string `json:"facts"`
	// Output is an excerpt of what a gate printed, or "".
	Output string `json:"output"`
}

var riskMeanings = map[Risk]string{
	RiskOldTestsFail: "it changes existing tests, and the base's own fail on its code",
	RiskOutOfScope:   "it changes files that it was not given",
	RiskFlakyGate:    "a gate failed on its work, and passed when it was run again",
}

// Meaning says in words what a risk is.
func (r Risk) Meaning() string { return riskMeanings[r] }
