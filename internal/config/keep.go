package config

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Forever is the age that nothing reaches.
const Forever time.Duration = math.MaxInt64

// shortestKeep leaves a client time to fetch a reply, or to repeat a send after a crash.
const shortestKeep = time.Hour

// Keep holds the ages at which history is pruned.
type Keep struct{ Messages, Events, Traffic time.Duration }

var keepKeys = []key[Keep]{
	{name: "messages", fallback: "90d", holds: anAge, set: func(d *decoder, v value, k *Keep) { k.Messages = d.age(v) }},
	{name: "events", fallback: "30d", holds: anAge, set: func(d *decoder, v value, k *Keep) { k.Events = d.age(v) }},
	{name: "traffic", fallback: "30d", holds: anAge, set: func(d *decoder, v value, k *Keep) { k.Traffic = d.age(v) }},
}

// age takes no minutes, since 6m could be meant as months, and no 0, which could mean all or nothing.
func (d *decoder) age(v value) time.Duration {
	written, ok := d.text(v)
	text := strings.ToLower(strings.TrimSpace(written))
	if !ok || text == "forever" {
		return Forever
	}
	number := strings.TrimRight(text, "hd")
	unit := map[string]time.Duration{"h": time.Hour, "d": 24 * time.Hour}[text[len(number):]]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	age := n * float64(unit)
	if err != nil || !(age >= float64(shortestKeep)) {
		d.fail(v, "%s is %q; write an age of 1h or more in hours or days, such as 12h or 90d, or forever", v.key, written)
	} else if age < float64(Forever) {
		return time.Duration(age)
	}
	return Forever
}

// longer returns the greater of each age.
func longer(a, b Keep) Keep {
	return Keep{max(a.Messages, b.Messages), max(a.Events, b.Events), max(a.Traffic, b.Traffic)}
}
