package types

import "time"

// Tokens counts what a model read and wrote. The four counts do not overlap.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// Plus returns the sum of two counts. One that is negative adds nothing and no sum
// overflows, so that a faulty record cannot lower what a budget has counted.
func (t Tokens) Plus(other Tokens) Tokens {
	const most = 1 << 50
	sum := func(a, b int64) int64 { return min(a+min(max(b, 0), most), most) }
	return Tokens{sum(t.Input, other.Input), sum(t.Output, other.Output), sum(t.CacheRead, other.CacheRead), sum(t.CacheWrite, other.CacheWrite)}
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
	// Responses are the parts of Models, in any order. Only an agent that writes its
	// record late needs them, so that the next turn is not charged with this one's.
	Responses []Response `json:"-"`
}

// Response is what one answer of a model used.
type Response struct {
	Time   time.Time
	Model  string
	Tokens Tokens
}

// Budget bounds what may be used. A zero bound is none.
type Budget struct {
	Tokens int64 `json:"Tokens"`
	// Cost is in the currency of the config's prices.
	Cost float64 `json:"Cost"`
	// Daily counts from local midnight, and not from the first message.
	Daily bool `json:"Daily"`
}
