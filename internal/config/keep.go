package config

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Forever is the age that nothing reaches.
const Forever time.Duration = math.MaxInt64

// minAge leaves a client time to fetch a reply, or to repeat a send after a crash.
const minAge = time.Hour

var keepKeys = []key[Keep]{
	{name: "messages", defaultValue: "90d", holds: ageSchema, set: func(d *decoder, v value, k *Keep) { k.Messages = d.readAge(v) }},
	{name: "events", defaultValue: "30d", holds: ageSchema, set: func(d *decoder, v value, k *Keep) { k.Events = d.readAge(v) }},
	{name: "traffic", defaultValue: "30d", holds: ageSchema, set: func(d *decoder, v value, k *Keep) { k.Traffic = d.readAge(v) }},
}

// readAge takes no minutes, since 6m could be meant as months, and no 0, which could mean all or nothing.
func (d *decoder) readAge(v value) time.Duration {
	written, ok := d.scalar(v)
	text := strings.ToLower(strings.TrimSpace(written))
	if !ok || text == "forever" {
		return Forever
	}
	number := strings.TrimRight(text, "hd")
	unit := map[string]time.Duration{"h": time.Hour, "d": 24 * time.Hour}[text[len(number):]]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	age := n * float64(unit)
	if err != nil || !(age >= float64(minAge)) {
		d.fail(v, "%s is %q; write an age of 1h or more in hours or days, such as 12h or 90d, or forever", v.key, written)
	} else if age < float64(Forever) {
		return time.Duration(age)
	}
	return Forever
}

// longerKeep returns the greater of each age.
func longerKeep(a, b Keep) Keep {
	return Keep{max(a.Messages, b.Messages), max(a.Events, b.Events), max(a.Traffic, b.Traffic)}
}
