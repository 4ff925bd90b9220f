package pane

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
		m := newFullScreen(commonRecord{Turn: &turn{ID: "m1", Phase: phaseRunning}})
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
