package github

import (
	"maps"
	"sync"
	"time"
)

// memoLife is how long an answer is relied on without asking again.
const memoLife = 3 * time.Minute

// memo holds answers that would cost too much to ask for in every poll. Its zero value is empty.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]memoEntry[V]
}

type memoEntry[V any] struct {
	value   V
	expires time.Time
}

func (m *memo[K, V]) get(key K, now time.Time) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.entries[key]
	if !now.Before(entry.expires) {
		return value, false
	}
	return entry.value, true
}

func (m *memo[K, V]) put(key K, value V, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]memoEntry[V]{}
	}
	maps.DeleteFunc(m.entries, func(_ K, entry memoEntry[V]) bool { return !now.Before(entry.expires) })
	// The monotonic clock stops while a laptop sleeps.
	m.entries[key] = memoEntry[V]{value, now.Round(0).Add(memoLife)}
}
