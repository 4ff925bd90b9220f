package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	clockLayouts  = []string{"15:04", "15:04:05", "3pm", "3:04pm"}
	dateLayouts   = []string{"2006-01-02 15:04", "2006-01-02 15:04:05"}
	offsetLayouts = []string{"2006-01-02 15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700"}
)

// ParseUntil reads the value of --until: a time of day, a date with a time, or a duration. A time without
// an offset is in the zone of now.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	until, err := parseTime(strings.TrimSpace(text), now.Round(0))
	if err == nil && !until.After(now) {
		return time.Time{}, errors.New("that time has passed")
	}
	return until, err
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if duration, err := time.ParseDuration(text); err == nil && text != "0" {
		return now.Add(duration), nil
	}
	if clock, ok := parseAny(clockLayouts, strings.ToLower(strings.Replace(text, " ", "", 1))); ok {
		return nextClockTime(clock, now), nil
	}
	text = strings.Replace(text, "T", " ", 1)
	if exact, ok := parseAny(offsetLayouts, text); ok {
		return exact.In(now.Location()), nil
	}
	wall, ok := parseAny(dateLayouts, text)
	if !ok {
		return time.Time{}, errors.New(`write a time such as 07:00, a duration such as 8h, or a date with a time such as "2030-01-31 07:00"`)
	}
	instants := instantsOf(wall, now.Location())
	switch len(instants) {
	case 0:
		return time.Time{}, errors.New("the clocks skip that time; choose another")
	case 1:
		return instants[0], nil
	}
	return time.Time{}, fmt.Errorf("the clocks show that time twice; write %s or %s",
		instants[0].Format(time.RFC3339), instants[1].Format(time.RFC3339))
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// nextClockTime returns the first instant after now at which the clocks show a time of day, or jump over it.
func nextClockTime(clock, now time.Time) time.Time {
	for day := now.Day(); ; day++ {
		wall := time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), 0, time.UTC)
		instants := instantsOf(wall, now.Location())
		if len(instants) == 0 {
			_, jump := wall.Add(-24 * time.Hour).In(now.Location()).ZoneBounds()
			instants = append(instants, jump)
		}
		if at := slices.IndexFunc(instants, now.Before); at >= 0 {
			return instants[at]
		}
	}
}

// instantsOf returns, in order, the instants at which the clocks of a zone show what wall shows in UTC. Around
// a change of daylight saving time, there may be two or none, of which time.Date would pick any.
func instantsOf(wall time.Time, zone *time.Location) (instants []time.Time) {
	for _, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(shift).In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := instant.Zone(); actual == offset && !slices.ContainsFunc(instants, instant.Equal) {
			instants = append(instants, instant)
		}
	}
	return instants
}
