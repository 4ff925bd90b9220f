package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

// timeoutFlag is a flag that takes a duration, or a number of seconds. 0 is no limit.
type timeoutFlag time.Duration

func (t *timeoutFlag) Type() string { return "duration" }

func (t *timeoutFlag) String() string {
	if *t == 0 {
		return "0"
	}
	return time.Duration(*t).String()
}

func (t *timeoutFlag) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("write a duration such as 30s or 5m")
	}
	*t = timeoutFlag(duration)
	return nil
}

// ago returns the time that lies this long back, or the zero time if there is no limit.
func (t *timeoutFlag) ago() time.Time {
	if *t == 0 {
		return time.Time{}
	}
	return time.Now().Add(-time.Duration(*t))
}

// limitForAgent sets a default for an agent, so that its wait ends before its shell tool gives up.
func (t *timeoutFlag) limitForAgent(client *api.Client) {
	if *t == 0 && isAgent(client) {
		*t = timeoutFlag(api.AgentWaitTimeout)
	}
}

func (t *timeoutFlag) context(command *cobra.Command) (context.Context, context.CancelFunc) {
	if *t == 0 {
		return context.WithCancel(command.Context())
	}
	return context.WithTimeout(command.Context(), time.Duration(*t))
}

// describeTimeout turns an exceeded deadline into an error with advice. It returns other errors unchanged.
func (t *timeoutFlag) describeTimeout(err error, template string, args ...any) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return timeoutError("timed out after " + t.String() + "; " + fmt.Sprintf(template, args...))
	}
	return err
}

// timeoutError is context.DeadlineExceeded with a text for the user.
type timeoutError string

func (t timeoutError) Error() string { return string(t) }

func (t timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }
