//go:build e2e

package e2e

const (
	crashACP   fault = "ACP agent crashes after a log"
	garbleACP  fault = "noise among ACP's messages"
	exhaustACP fault = "ACP agent stops early"
)

type acpScript struct {
	text string
	fate fate
}

// acpFault is a fault that the ACP agent brings on itself, by the scripts that it is sent.
func acpFault(scripts ...acpScript) func(*soak, *blow) (mend func()) {
	return func(s *soak, _ *blow) func() {
		for _, script := range scripts {
			s.postScript("acp", script.text, script.fate)
			s.post("acp") // which nothing of the last turn may reach
		}
		return func() {}
	}
}

var (
	crashesAfterALog = acpFault(
		acpScript{"log connect ECONNREFUSED 127.0.0.1:5432 ; say %s", answered},
		acpScript{"say %s ; exit 3", doomed},
		acpScript{"say %s ; exit 1 Error: 429 Too Many Requests", doomed},
	)
	garbles = acpFault(
		acpScript{"dots progress... ; say %s ; dots done", answered},
		acpScript{"aside another session's ; say %s ; stale ; late an afterthought", answered},
		acpScript{"torn %s ; hang", doomed},
	)
	stopsEarly = acpFault(
		acpScript{"say %s ; stop max_tokens", cutShort},
		acpScript{"say %s ; stop max_turn_requests", cutShort},
		acpScript{"say %s hit a rate limit ; stop refusal", doomed},
	)
)
