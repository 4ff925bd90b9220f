//go:build e2e

package e2e

import "strings"

const (
	divertTab    fault = "the tab leaves its conversation"
	crowdPage    fault = "other messages around the answer"
	disturbReply fault = "an answer pauses, stops or breaks off"
	overfillPage fault = "a prompt is too long for the page"
)

const (
	// soakHabits are those of the soak's page, as chat.js lists them.
	soakHabits = "/?keep=20&routes&cap=4000"
	// personsQuestion is what the page is sent by the verb "asked".
	personsQuestion = "say the answer to a person"
)

// pageScript is a prompt for the chat page and its whole answer. In both, %s stands for a word of its own.
type pageScript struct {
	text, answer string
	fate         fate
}

// pageFault is a fault that the chat page brings on itself, by the scripts that it is sent.
func pageFault(scripts ...pageScript) func(*soak, *blow) (mend func()) {
	return func(s *soak, _ *blow) func() {
		for _, script := range scripts {
			s.postLetter("web", script.text, script.answer, script.fate)
			s.post("web") // which must find the agent's conversation again
		}
		return func() {}
	}
}

var (
	divertsTheTab = pageFault(
		pageScript{"say %s !leave more", "%s more", doomed},
		pageScript{"say %s !switch more", "%s more", doomed},
	)
	crowdsThePage = pageFault(
		pageScript{"after history %s", "%s", answered},
		pageScript{"asked %s", "%s", answered},
		pageScript{"say %s !rename more", "%s more", answered},
	)
	disturbsTheReply = pageFault(
		pageScript{"stream %s ~2500 more", "%s more", answered},
		pageScript{"say %s !stop @never more", "%s more", cutShort},
		pageScript{"stream %s !drawn ~break more", "%s more", cutShort},
	)
	overfillsThePage = pageFault(
		pageScript{"say %s" + strings.Repeat(" more", 1500), "%s", doomed},
	)
)
