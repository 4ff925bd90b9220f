package plugins

import (
	"testing"
	"time"
)

func TestZone(t *testing.T) {
	july := time.Date(2027, 7, 1, 12, 0, 0, 0, time.UTC)
	for tz, want := range map[string]string{
		"Asia/Tokyo":                 "21:00",
		":Asia/Tokyo":                "21:00",
		"JST-9":                      "21:00",
		"UTC+3":                      "09:00",
		"<+0530>-5:30":               "17:30",
		"CET-1CEST,M3.5.0,M10.5.0/3": "14:00",
		"":                           "12:00",
		"Nowhere/Land":               "12:00",
		"/no/such/file":              "12:00",
	} {
		if got := july.In(Zone(map[string]string{"TZ": tz})).Format("15:04"); got != want {
			t.Errorf("TZ=%s: noon is at %s, want %s", tz, got, want)
		}
	}
}

func TestZoneOfAnAgentWithoutTZIsTheMachines(t *testing.T) {
	t.Setenv("TZ", "Pacific/Chatham")
	if got := Zone(nil).String(); got != "/etc/localtime" && got != "UTC" {
		t.Errorf("the zone is %s", got)
	}
}
