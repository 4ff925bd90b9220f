package rules

import (
	"strings"
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

func TestACutReplyIsMarkedAndFailsWithoutText(t *testing.T) {
	end := func(reply string) *runner.Report {
		m := newFullScreen(Launch{}, &turn{ID: "m1", Phase: phaseRunning})
		m.endTurn(plugins.Outcome{Ending: types.EndAnswered, Reply: reply, Cut: types.CutByTokens}, time.Time{})
		return m.FinalReport
	}
	if got := end("half"); got.Result != runner.Answered || got.Reply != types.CutByTokens.Mark("half") {
		t.Errorf("with text: %+v", got)
	}
	if got := end(""); got.Result != runner.Failed || !strings.Contains(got.Error, "max_tokens") {
		t.Errorf("without: %+v", got)
	}
}

func TestAResetTimeIsInTheAgentsZone(t *testing.T) {
	m := newFullScreen(Launch{}, nil)
	m.settings.Zone = plugins.Zone(map[string]string{"TZ": "Asia/Tokyo"})
	now := time.Date(2027, 1, 1, 3, 0, 0, 0, time.UTC)
	report := m.reportOf(plugins.Outcome{Ending: types.EndLimited, Error: "Try again at 2:00 PM."}, now)
	if wait := report.Until.Sub(now); wait != 2*time.Hour {
		t.Errorf("parked for %s", wait)
	}
}
