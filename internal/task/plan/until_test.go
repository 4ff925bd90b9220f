package plan

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestParseUntil(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	const (
		evening      = "2027-01-31T22:00:00+01:00"
		beforeSpring = "2027-03-27T22:00:00+01:00"
		beforeAutumn = "2027-10-30T22:00:00+02:00"
	)
	for _, test := range []struct{ now, text, want string }{
		{evening, "07:00", "2027-02-01T07:00:00+01:00"},
		{evening, "23:30", "2027-01-31T23:30:00+01:00"},
		{evening, "22:00", "2027-02-01T22:00:00+01:00"},
		{evening, "7 AM", "2027-02-01T07:00:00+01:00"},
		{evening, "11:15pm", "2027-01-31T23:15:00+01:00"},
		{evening, "90m", "2027-01-31T23:30:00+01:00"},
		{evening, "2027-02-02 07:00", "2027-02-02T07:00:00+01:00"},
		{evening, "2027-02-02T07:00:30.5Z", "2027-02-02T08:00:30+01:00"},
		{beforeSpring, "07:00", "2027-03-28T07:00:00+02:00"},
		{beforeSpring, "02:30", "2027-03-28T03:00:00+02:00"},
		{beforeSpring, "8h", "2027-03-28T07:00:00+02:00"},
		{beforeAutumn, "07:00", "2027-10-31T07:00:00+01:00"},
		{beforeAutumn, "02:30", "2027-10-31T02:30:00+02:00"},
		{"2027-10-31T02:45:00+02:00", "02:30", "2027-10-31T02:30:00+01:00"},
		{beforeSpring, "2027-03-28 02:30", "the clocks skip"},
		{beforeAutumn, "2027-10-31 02:30", "the clocks show that time twice; write 2027-10-31T02:30:00+02:00 or"},
		{evening, "2027-01-31 21:00", "that time has passed"},
		{evening, "-1h", "that time has passed"},
		{evening, "7", "write a time"},
		{evening, "0", "write a time"},
		{evening, "0700", "write a time"},
		{evening, "25:00", "write a time"},
		{evening, "2027-02-02", "write a time"},
		{evening, "", "write a time"},
	} {
		now, _ := time.Parse(time.RFC3339, test.now)
		until, err := ParseUntil(test.text, now.In(berlin))
		got := until.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%q at %s: got %s, want %s", test.text, test.now, got, test.want)
		}
	}
}
