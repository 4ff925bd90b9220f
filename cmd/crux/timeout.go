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

// limitForAgent makes an agent's wait end before its shell tool gives up on it.
func (t *timeoutFlag) limitForAgent(client *api.Client) {
	if *t == 0 && client.Token != "" {
		*t = timeoutFlag(api.AgentPatience)
	}
}

func (t *timeoutFlag) context(command *cobra.Command) (context.Context, context.CancelFunc) {
	if *t == 0 {
		return context.WithCancel(command.Context())
	}
	return context.WithTimeout(command.Context(), time.Duration(*t))
}

// describeTimeout words a deadline that has passed, and leaves other errors as they are.
func (t *timeoutFlag) describeTimeout(err error, template string, args ...any) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return timeoutError("timed out after " + t.String() + "; " + fmt.Sprintf(template, args...))
	}
	return err
}

// timeoutError is a context's deadline, in words for the user.
type timeoutError string

func (t timeoutError) Error() string { return string(t) }

func (t timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }
