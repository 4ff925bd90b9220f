package usage

import (
	"encoding/json"
	"slices"
	"testing"

	"crux/internal/store"
	"crux/pkg/types"
)

var (
	prices = Prices{"big": {Input: 10, Output: 100, CacheRead: 1, CacheWrite: 20}, "big-mini": {Input: 1, Output: 2}}
	uses   = []store.UsageEntry{
		{Agent: "a", Role: "dev", Thread: "m1", Model: "big-2026", Tokens: types.Tokens{Input: 1e6, Output: 1e5, CacheRead: 2e6, CacheWrite: 5e4}},
		{Agent: "b", Role: "dev", Thread: "m1", Model: "big-mini-2026", Tokens: types.Tokens{Input: 1e6, Output: 1e6}},
		{Agent: "c", Role: "qa", Thread: "m2", Model: "other", Tokens: types.Tokens{Output: 7}},
	}
)

func TestReport(t *testing.T) {
	report := prices.Report(uses)
	for want, got := range map[string]any{
		`{"name":"a","input":1000000,"output":100000,"cache_read":2000000,"cache_write":50000,"tokens":3150000,"cost":23}`:      report.Agents[0],
		`{"name":"dev","input":2000000,"output":1100000,"cache_read":2000000,"cache_write":50000,"tokens":5150000,"cost":26}`:   report.Roles[0],
		`{"name":"m2","input":0,"output":7,"cache_read":0,"cache_write":0,"tokens":7,"cost":null}`:                              report.Threads[1],
		`{"name":"total","input":2000000,"output":1100007,"cache_read":2000000,"cache_write":50000,"tokens":5150007,"cost":26}`: report.Total,
		`["other"]`: report.Unpriced,
	} {
		if text, _ := json.Marshal(got); string(text) != want {
			t.Errorf("got  %s\nwant %s", text, want)
		}
	}
}

func TestSpent(t *testing.T) {
	for _, test := range []struct {
		budget      types.Budget
		agent, want string
	}{
		{types.Budget{Tokens: 8}, "c", ""},
		{types.Budget{Tokens: 7, Daily: true}, "c", "budget of 7 tokens a day is spent"},
		{types.Budget{Cost: 26}, "a", ""},
		{types.Budget{Cost: 23}, "a", "budget of 23 in cost is spent"},
		{types.Budget{Cost: 26.00071}, "", ""},
		{types.Budget{Cost: 26.00069}, "", "budget of 26.00069 in cost is spent, with no price for other in `prices`"},
	} {
		if got := prices.SpentReason(test.budget, test.agent, uses); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestAddUpKeepsOneTotalForEachAgentAndModel(t *testing.T) {
	use := func(agent, model string, output int64) store.UsageEntry {
		return store.UsageEntry{Agent: agent, Model: model, Tokens: types.Tokens{Output: output}}
	}
	got := AddUp([]store.UsageEntry{use("a", "x", 1)}, []store.UsageEntry{use("a", "y", 2), use("b", "x", 4), use("a", "x", 8)})
	if want := []store.UsageEntry{use("a", "x", 9), use("a", "y", 2), use("b", "x", 4)}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAGatewaysNameHasTheModelsPrice(t *testing.T) {
	for model, want := range map[string]float64{
		"maker/big-2026": 100, "router/maker/big-mini": 2, "eu.maker.big-mini-v1:0": 2, "projects/p/models/big@2026": 100, "not-big": 0,
	} {
		if cost, _ := prices.cost(store.UsageEntry{Model: model, Tokens: types.Tokens{Output: 1e6}}); cost != want {
			t.Errorf("%s costs %g, want %g", model, cost, want)
		}
	}
}

func TestOnlyAPriceMakesAModelFree(t *testing.T) {
	free := Prices{"big": {}}
	if spent := free.SpentReason(types.Budget{Cost: 1}, "a", uses); spent != "" {
		t.Error(spent)
	}
	if free.SpentReason(types.Budget{Cost: 1}, "c", uses) == "" {
		t.Error("a model with no price is free")
	}
}
