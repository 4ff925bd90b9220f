package config

import "time"

// Forge says where pull requests go under `merge: pr`, and where issues come from.
type Forge struct {
	// Kind and URL are "" if they are to be read from the remote's address.
	Kind, URL string
	// Token is a reference such as ${FORGE_TOKEN}, and never the token itself; "" for the usual places.
	Token string
	// Remote is the git remote that is fetched from and pushed to.
	Remote string
	// Poll is the time between two looks at a pull request.
	Poll time.Duration
	// Rounds is how often a pull request's feedback may go back to its task's agent.
	Rounds int
}

var forgeKinds = []string{"github", "gitea"}
