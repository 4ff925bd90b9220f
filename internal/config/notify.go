package config

import (
	"net/url"
	"strings"

	"crux/pkg/types"
)

var causes = []types.NoticeCause{
	types.CauseBlocked, types.CauseHeld, types.CauseLoop, types.CauseBudget,
	types.CauseCrashLoop, types.CauseOverdue, types.CauseIdle, types.CauseTask, types.CauseOther,
}

func (d *decoder) causes(v value) []types.NoticeCause {
	if v.null() {
		return nil
	}
	chosen := []types.NoticeCause{}
	for _, item := range d.words(v) {
		chosen = append(chosen, oneOf(d, item, causes))
	}
	return chosen
}

// webhook never quotes its value, which may be a secret.
func (d *decoder) webhook(v value) string {
	text := d.str(v)
	if text == "" || strings.Contains(text, "${") {
		return text
	}
	if address, err := url.Parse(text); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		d.fail(v, "webhook is not a URL; write one that starts with https://, or \"${VAR}\"")
	}
	return text
}
