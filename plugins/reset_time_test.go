package plugins

import (
	"strings"
	"testing"
	"time"
)

// noon is 11:00 UTC on a winter's day, for someone in Berlin.
func noon(t *testing.T) time.Time {
	t.Helper()
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2025, time.December, 30, 12, 0, 0, 0, berlin)
}

var wordings = []struct{ text, utc string }{
	{"You've hit your session limit · resets 3pm (America/Bogota)", "2025-12-30 20:00:00"},
	{"You've hit your session limit · resets 2:20pm (Pacific/Auckland)", "2025-12-31 01:20:00"},
	{"You're out of extra usage · resets 1pm (America/Los_Angeles)", "2025-12-30 21:00:00"},
	{"You've hit your limit · resets 10pm", "2025-12-30 21:00:00"},
	{"You've hit your weekly limit · resets Dec 31, 7am (Europe/Zurich)", "2025-12-31 06:00:00"},
	{"You've hit your limit · resets Jan 15, 8am (Europe/Berlin)", "2026-01-15 07:00:00"},
	{"You've hit your limit · resets Jan 2 at 8:30am (UTC)", "2026-01-02 08:30:00"},
	{"5-hour limit reached ∙ resets 1am", "2025-12-31 00:00:00"},
	{"Claude usage limit reached. Your limit will reset at 9am (America/Chicago).", "2025-12-30 15:00:00"},
	{"Your limit will reset at 1pm (Etc/GMT+5).", "2025-12-30 18:00:00"},
	{"Claude Max usage limit reached. Your limit will reset at 12am.", "2025-12-30 23:00:00"},
	{"Claude AI usage limit reached|1762952400", "2025-11-12 13:00:00"},
	{"■ You've hit your usage limit. Upgrade to Pro (https://openai.com/chatgpt/pricing) or try again in 5 days 22 hours 11 minutes.", "2026-01-05 09:11:00"},
	{"or try again in 3 hours 2 minutes.", "2025-12-30 14:02:00"},
	{"■ You’ve hit your usage limit. Visit https://chatgpt.com/codex/settings/usage to purchase more credits or try again at 2:51 PM.", "2025-12-30 13:51:00"},
	{"or try again at Jul 5th, 2026 8:19 PM.", "2026-07-05 18:19:00"},
	{"or try again at Aug 20, 2026, 7:38 AM", "2026-08-20 05:38:00"},
	{"Usage limit reached for gemini-3-flash-preview. Access resets at 10:57 PM GMT-3.", "2025-12-31 01:57:00"},
	{"Access resets at 10:57\u202fPM GMT+5:30.", "2025-12-30 17:27:00"},
	{"You have exhausted your capacity on this model. Your quota will reset after 53s.", "2025-12-30 11:00:53"},

	{"rate limit, retry in 2s", "2025-12-30 11:00:02"},
	{"Please try again in 5 minutes", "2025-12-30 11:05:00"},
	{"retry after 30 seconds", "2025-12-30 11:00:30"},
	{"resets in 1h 5m", "2025-12-30 12:05:00"},
	{"try again in 1m30.5s", "2025-12-30 11:01:30.5"},
	{"wait 1 hour and 10 minutes", "2025-12-30 12:10:00"},
	{"API error · retrying in 18s · attempt 1/10", "2025-12-30 11:00:18"},
	{"retry in 500ms", "2025-12-30 11:00:00.5"},
	{"Retry-After: 20", "2025-12-30 11:00:20"},
	{"Retry-After: Tue, 30 Dec 2025 11:30:00 GMT", "2025-12-30 11:30:00"},
	{"limited until 2025-12-30T15:04:05+02:00", "2025-12-30 13:04:05"},
	{"resets at 2025-12-30T15:04:05Z.", "2025-12-30 15:04:05"},
	{"resets 18:44", "2025-12-30 17:44:00"},
	{"resets tomorrow at 3pm", "2025-12-31 14:00:00"},

	{"resets 12pm", "2025-12-30 11:00:00"},
	{"resets 11:50am", "2025-12-30 10:50:00"},
	{"resets 11:55pm (Pacific/Auckland)", "2025-12-30 10:55:00"},
	{"resets 9am", "2025-12-31 08:00:00"},
	{"resets Dec 28, 9am", "2025-12-28 08:00:00"},
	{"resets 3pm (Mars/Olympus)", "2025-12-30 14:00:00"},
	{"retry in 2s, failed, retry in 4s", "2025-12-30 11:00:04"},
}

func checkReset(t *testing.T, text, want string, now time.Time) {
	t.Helper()
	reset, ok := ResetTime(text, now)
	if got := reset.UTC().Format("2006-01-02 15:04:05.9"); !ok || got != want {
		t.Errorf("ResetTime(%q) = %s, %v; want %s", text, got, ok, want)
	}
}

func TestResetTime(t *testing.T) {
	for _, wording := range wordings {
		checkReset(t, wording.text, wording.utc, noon(t))
	}
}

func TestResetTimeWrappedBetweenWords(t *testing.T) {
	for _, wording := range wordings {
		checkReset(t, strings.ReplaceAll(wording.text, " ", "  │\r\n│  "), wording.utc, noon(t))
	}
}

func TestResetTimeWrappedAnywhere(t *testing.T) {
	now := noon(t)
	for _, wording := range wordings {
		if wording.text == "Retry-After: 20" {
			continue // a bare number does not show whether more follows
		}
		for at := range wording.text {
			checkReset(t, wording.text[:at]+"\n"+wording.text[at:], wording.utc, now)
		}
	}
}

func TestResetTimeIgnoresTheNextLine(t *testing.T) {
	checkReset(t, "Retry-After: 20\n429 Too Many Requests", "2025-12-30 11:00:20", noon(t))
	checkReset(t, "retry in 2s\n5 minutes used", "2025-12-30 11:00:02", noon(t))
}

func TestResetTimeAcrossAClockChange(t *testing.T) {
	eve := time.Date(2026, time.March, 28, 22, 0, 0, 0, noon(t).Location())
	checkReset(t, "resets 9am", "2026-03-29 07:00:00", eve)
}

func TestResetTimeFindsNone(t *testing.T) {
	for _, text := range []string{
		"",
		"✕ [API Error: You have exhausted your daily quota on this model.]",
		"⚡ You have reached your daily gemini-2.5-pro quota limit.",
		"❯ 1. Stop and wait for limit to reset\n  2. Switch to extra usage",
		"This would exceed your rate limit of 50 requests per minute. Please try again later.",
		"Try again in a moment.",
		"retry 3 more times",
		"resets 25:00",
		"retry in 99999999999999999999 days",
		"2025-12-30T10:59:59Z rate limit exceeded",
	} {
		if reset, ok := ResetTime(text, noon(t)); ok {
			t.Errorf("ResetTime(%q) = %v; want none", text, reset)
		}
	}
}
