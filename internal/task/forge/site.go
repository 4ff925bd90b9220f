package forge

import "context"

// Site is how a project reaches its forge.
type Site interface {
	// Forge returns a client. It fails with an *Error if it cannot tell which forge the remote is on, or has no
	// token, and looks again at the next call.
	Forge(ctx context.Context) (Forge, error)
	// GitEnv returns the variables with which git's fetch and push use the token, without storing it. It returns
	// nil if git is to use the user's own credentials, as over SSH or with no token.
	GitEnv(ctx context.Context) []string
}

// Repository names a repository on a forge.
type Repository struct {
	// URL is the address of the site's pages, such as https://github.com, with no slash at the end.
	URL         string
	Owner, Name string
}
