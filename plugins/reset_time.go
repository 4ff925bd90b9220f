package plugins

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // agents name IANA zones, and small containers have none
)

// resetGrace is how far in the past a time of day can be, and still mean today and not tomorrow.
// A limit often lasts a little longer than the time that it prints.
const resetGrace = time.Hour

// maxLimitDuration is longer than any real limit. A time beyond it was misread, and might not
// fit in JSON.
const maxLimitDuration = 366 * 24 * time.Hour

const (
	keyword = `(?i)\b(?:resets?|resetting|retry|retrying|retry[-_]after|again|wait|waiting|` +
		`available|resumes?|resuming|continuing|until)[:=]? ?`
	amount   = `(\d+(?:\.\d+)?) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w)`
	months   = `jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec`
	date     = `(?:(` + months + `)[a-z]*\.? (\d{1,2})(?:st|nd|rd|th)?,? (?:(\d{4}),? )?|(tomorrow) )?`
	clock    = `(?:at )?(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?([ap]\.?m\b\.?)?`
	zoneName = `(?: ?\(([\w/+: -]+)\)| ((?:GMT|UTC)(?:[+-]\d{1,2}(?::?\d\d)?)?))?`
)

// timeFormat is one way in which agents write when a limit ends.
type timeFormat struct {
	pattern *regexp.Regexp
	parse   func(groups []string, now time.Time) (time.Time, bool)
}

var (
	timeFormats = sync.OnceValue(func() []timeFormat {
		return []timeFormat{
			{regexp.MustCompile(keyword + `(?:(?:in|after|for) )?(?:about |~)?((?:` + amount + `(?:,? and |, | )?)+)\b`), parseDuration},
			{regexp.MustCompile(keyword + `(?:(?:at|on|after) )?` + date + clock + zoneName), parseClock},
			{regexp.MustCompile(keyword + `(?:(?:at|on|after) )?(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))`), layoutParser(time.RFC3339)},
			{regexp.MustCompile(keyword + `(\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)`), layoutParser(time.RFC1123)},
			{regexp.MustCompile(`(?i)limit reached ?\| ?(\d{10})\b`), parseUnixTime},
		}
	})
	amountPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + amount) })
	bareSeconds   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bretry[-_ ]after"?[:= ]+"?(\d{1,7})(?:[^\w:-]|$)`)
	})
)

// ResetTime returns when a limit ends, according to an agent's message about it. The text may be
// wrapped; if it names several times, the last counts. A time with no zone is in now's location.
// The result can lie in the past.
//
// It does not check that the text is about a limit: usage screens name reset times in the same
// words.
func ResetTime(text string, now time.Time) (time.Time, bool) {
	var reset time.Time
	furthest := 0
	// An agent wraps lines between words, and a terminal wraps them anywhere. So the lines are
	// joined both with and without a space, and the match that reaches furthest wins.
	for _, separator := range []string{" ", ""} {
		line := joinLines(text, separator)
		for _, form := range timeFormats() {
			for _, at := range form.pattern.FindAllStringIndex(line, -1) {
				end := at[1] - strings.Count(line[:at[1]], " ")
				when, ok := form.parse(form.pattern.FindStringSubmatch(line[at[0]:at[1]]), now)
				if ok && end > furthest && when.Sub(now) < maxLimitDuration {
					reset = when
					furthest = end
				}
			}
		}
	}
	if furthest > 0 {
		return reset, true
	}
	if groups := bareSeconds().FindStringSubmatch(joinLines(text, " ")); groups != nil {
		return now.Add(time.Duration(parseNumber(groups[1])) * time.Second), true
	}
	return time.Time{}, false
}

// joinLines joins the text into one line with single spaces, and drops the sides of a frame.
func joinLines(text, separator string) string {
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(text, "│", " ")) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, separator)
}

func parseDuration(groups []string, now time.Time) (time.Time, bool) {
	var total float64
	previous := maxLimitDuration
	for _, part := range amountPattern().FindAllStringSubmatch(groups[1], -1) {
		size := parseUnit(strings.ToLower(part[2]))
		if size >= previous {
			break // units only shrink, so this belongs to another sentence
		}
		count, _ := strconv.ParseFloat(part[1], 64)
		total += count * float64(size)
		previous = size
	}
	return now.Add(time.Duration(total)), total < float64(maxLimitDuration)
}

func parseUnit(name string) time.Duration {
	if name == "ms" || strings.HasPrefix(name, "milli") {
		return time.Millisecond
	}
	return map[byte]time.Duration{
		's': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour,
	}[name[0]]
}

func parseClock(groups []string, now time.Time) (time.Time, bool) {
	monthName := strings.ToLower(groups[1])
	day := parseNumber(groups[2])
	year := parseNumber(groups[3])
	tomorrow := groups[4] != ""
	hour := parseNumber(groups[5])
	minute := parseNumber(groups[6])
	second := parseNumber(groups[7])
	meridiem := strings.ToLower(groups[8])
	isBareNumber := meridiem == "" && groups[6] == ""
	isOutOfRange := hour > 23 || minute > 59 || day > 31 || meridiem != "" && hour > 12
	if isBareNumber || isOutOfRange {
		return time.Time{}, false
	}
	if meridiem != "" {
		hour %= 12
		if meridiem[0] == 'p' {
			hour += 12
		}
	}
	now = now.In(parseZone(cmp.Or(groups[9], groups[10]), now.Location()))
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, hour, minute, second, 0, now.Location())
	}
	month := time.Month(strings.Index(months, monthName)/len("jan|") + 1)
	switch {
	case year != 0:
		return on(year, month, day), true
	case monthName != "":
		// No limit lasts half a year, so a date in the last six months is from an old message.
		return firstAfter(now.AddDate(0, -6, 0), func(n int) time.Time { return on(now.Year()+n, month, day) }), true
	case tomorrow:
		return on(now.Year(), now.Month(), now.Day()+1), true
	}
	return firstAfter(now.Add(-resetGrace), func(n int) time.Time { return on(now.Year(), now.Month(), now.Day()+n) }), true
}

// firstAfter returns the first of nth(-1), nth(0), nth(1) and so on that is after earliest.
func firstAfter(earliest time.Time, nth func(int) time.Time) time.Time {
	for n := -1; ; n++ {
		if when := nth(n); when.After(earliest) {
			return when
		}
	}
}

// parseZone accepts IANA names and plain offsets. Their signs are opposite: GMT-3 and Etc/GMT+3
// are both behind UTC.
func parseZone(name string, fallback *time.Location) *time.Location {
	name = strings.ReplaceAll(name, " ", "")
	offset := strings.TrimLeft(name, "GMTUC")
	if offset != name && strings.IndexAny(offset, "+-") == 0 {
		hours := parseNumber(strings.ReplaceAll(offset, ":", ""))
		minutes := 0
		if len(offset) > len("+12") {
			minutes = hours % 100
			hours /= 100
		}
		if max(hours, -hours) > 14 { // there is no such zone
			return fallback
		}
		return time.FixedZone(name, hours*3600+minutes*60)
	}
	if zone, err := time.LoadLocation(name); err == nil && name != "" {
		return zone
	}
	return fallback
}

func layoutParser(layout string) func([]string, time.Time) (time.Time, bool) {
	return func(groups []string, _ time.Time) (time.Time, bool) {
		when, err := time.Parse(layout, groups[1])
		return when.UTC(), err == nil
	}
}

func parseUnixTime(groups []string, _ time.Time) (time.Time, bool) {
	return time.Unix(int64(parseNumber(groups[1])), 0), true
}

// parseNumber parses the digits that a pattern matched. It returns 0 for a group that did not
// match.
func parseNumber(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
