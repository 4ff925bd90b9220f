package config

import (
	"strings"

	"crux/pkg/types"
)

var noticeCauses = []types.NoticeCause{
	types.CauseBlocked, types.CauseHeld, types.CauseLoop, types.CauseBudget,
	types.CauseCrashLoop, types.CauseOverdue, types.CauseIdle, types.CauseTask, types.CauseOther,
}

var causesSchema = eitherSchema(listSchema(enumSchema(noticeCauses)), enumSchema(noticeCauses))

func (d *decoder) readNotifyCommand(v value) []string { return expandProgram(d.readWords(v)) }

func (d *decoder) readCauses(v value) []types.NoticeCause {
	if v.isNull() {
		return nil
	}
	chosen := []types.NoticeCause{}
	for _, item := range d.wordItems(v) {
		chosen = append(chosen, readEnum(d, item, noticeCauses))
	}
	return chosen
}

// readWebhook never quotes the value in a message, since it may be a secret.
func (d *decoder) readWebhook(v value) string {
	text := d.readString(v)
	if text == "" || strings.Contains(text, "${") {
		return text
	}
	if !isServerURL(text, "http", "https") {
		d.fail(v, "webhook is not a URL; write one that starts with https://, or \"${VAR}\"")
	}
	return text
}
