package types

import "time"

// Tokens counts what a model read and wrote. The four counts do not overlap.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// Plus returns the sum of two counts. A negative count in other adds nothing, and no sum
// overflows, so that a bad record cannot lower what a budget has counted.
func (t Tokens) Plus(other Tokens) Tokens {
	const limit = 1 << 50
	sum := func(a, b int64) int64 { return min(a+min(max(b, 0), limit), limit) }
	return Tokens{
		Input:      sum(t.Input, other.Input),
		Output:     sum(t.Output, other.Output),
		CacheRead:  sum(t.CacheRead, other.CacheRead),
		CacheWrite: sum(t.CacheWrite, other.CacheWrite),
	}
}

// Total is all four counts together.
func (t Tokens) Total() int64 { return t.Input + t.Output + t.CacheRead + t.CacheWrite }

// Usage is what one conversation has used so far, by the agent's own record.
type Usage struct {
	// Models holds the tokens by the model's name.
	Models map[string]Tokens `json:"Models"`
	// Context is how many tokens the conversation holds now, and Window how many
	// fit; 0 where the agent does not say.
	Context int64 `json:"Context"`
	Window  int64 `json:"Window"`
	// Responses breaks Models down by response, in any order. It is needed only for an agent that writes
	// its record late, so that the next turn is not charged for this turn's tokens.
	Responses []Response `json:"-"`
}

// Response is what one answer of a model used.
type Response struct {
	Time   time.Time
	Model  string
	Tokens Tokens
}

// Budget limits what an agent or a team may use. A zero field sets no limit.
type Budget struct {
	Tokens int64 `json:"Tokens"`
	// Cost is in the currency of the config's prices.
	Cost float64 `json:"Cost"`
	// Daily counts from local midnight, instead of from the first message.
	Daily bool `json:"Daily"`
}
