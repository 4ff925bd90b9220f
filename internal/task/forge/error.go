package forge

import "time"

// Error is a failure to reach or use a forge. Its text never holds the token.
type Error struct {
	// Cause says what went wrong, as a clause: "gitea.example.com refuses the token".
	Cause string
	// Fix says what a person can do about it. It is "" if the failure should pass by itself, as an outage does.
	Fix string
	// RetryAt is when a rate limit ends, or zero.
	RetryAt time.Time
}

func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Cause
	}
	return e.Cause + "; " + e.Fix
}

// RateLimited returns the error for a host that takes no requests until a time.
func RateLimited(host string, until time.Time) *Error {
	return &Error{Cause: host + " takes no more requests until " + until.Local().Format(time.TimeOnly), RetryAt: until}
}
