package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"crux/internal/notify"
	"crux/pkg/types"
)

// checkNotice sends a notice through each channel that reaches a person who is away.
func (r *rehearsal) checkNotice(ctx context.Context) (findings []Finding) {
	settings := r.cfg.Notify
	channels := notify.Channels(settings, r.cfg.Root, os.Environ(), notify.Notice{
		Project: r.cfg.Project.Name, Time: time.Now(), Cause: types.CauseOther,
		Text: "this is a test from `crux doctor --live`, and nothing needs you",
	})
	if len(channels) == 0 {
		const message = "notices show only in `crux attach`, so none would reach you while you are away"
		return []Finding{newFinding("notify", Warning, message, "add `desktop`, `command` or `webhook` under `notify`")}
	}
	for _, channel := range channels {
		if ctx.Err() != nil {
			return findings
		}
		r.progress("sending a notice by " + channel.Name)
		if err := channel.Deliver(ctx); err != nil {
			message := fmt.Sprintf("a notice by %s was not delivered: %v", channel.Name, err)
			findings = append(findings, newFinding("notify", Failure, message, "correct notify."+channel.Name+", or what it sends to"))
		} else {
			findings = append(findings, okFinding("notify", "a notice went out by %s", channel.Name))
		}
	}
	if settings.On != nil && hasWorkers(r.cfg) && !slices.Contains(settings.On, types.CauseTask) {
		const message = "no notice goes out when a task fails or waits for you"
		findings = append(findings, newFinding("notify", Warning, message, "add `task` to notify.on"))
	}
	return findings
}
