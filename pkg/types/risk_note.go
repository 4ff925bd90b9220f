package types

// RiskNote explains one risk of a task.
type RiskNote struct {
	Risk Risk `json:"risk"`
	// Text is what the risk means. Detail is what crux has seen, such as a gate's output or a list of files.
	Text   string `json:"text"`
	Detail string `json:"detail"`
}

var riskMeanings = map[Risk]string{
	RiskOldTestsFail: "it changes existing tests, and the base's own fail on its code",
	RiskOutOfScope:   "it changes files that it was not given",
	RiskFlakyGate:    "a gate failed on its work, and passed when it was run again",
}

// Meaning says in words what a risk is.
func (r Risk) Meaning() string { return riskMeanings[r] }
