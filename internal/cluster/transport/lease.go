package transport

import (
	"context"
	"encoding/json"
	"time"
)

// A node renews its lease at each Beat, and is out of reach after Lapse without one.
const (
	Beat  = time.Second
	Lapse = 5 * time.Second
)

const leaseKey = "lease"

// Lease is a node's word that it is there.
type Lease struct {
	// Key is the digest of its secret.
	Key   string `json:"Key"`
	About About  `json:"About"`
	// Run names its process, and Term one unbroken time in reach. Term is "" as it leaves.
	Run  string `json:"Run"`
	Term string `json:"Term"`
	// Count tells one renewal from the next.
	Count int `json:"Count"`
}

// Renewer returns the function by which a node writes its lease.
func (l *Link) Renewer(ctx context.Context) (func(context.Context, Lease) error, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	bucket, err := l.conn.js.KeyValue(ctx, l.names.id)
	return func(ctx context.Context, lease Lease) error {
		ctx, cancel := context.WithTimeout(ctx, 2*Beat)
		defer cancel()
		data, _ := json.Marshal(lease) // strings and numbers alone
		_, err := bucket.Put(ctx, leaseKey, data)
		return err
	}, err
}

// Leases hands each renewal to take, beginning with the one in force. It returns nil
// once none has come for Lapse, or the connection has changed.
func (l *Link) Leases(ctx context.Context, take func(Lease)) error {
	changed := l.conn.Changed()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lapse := time.AfterFunc(Lapse, cancel)
	defer lapse.Stop()
	bucket, err := l.conn.js.KeyValue(ctx, l.names.id)
	if err != nil {
		return err
	}
	watcher, err := bucket.Watch(ctx, leaseKey)
	if err != nil {
		return err
	}
	for {
		select {
		case entry, open := <-watcher.Updates():
			var lease Lease
			if !open {
				return nil
			} else if entry != nil && json.Unmarshal(entry.Value(), &lease) == nil {
				lapse.Reset(Lapse)
				take(lease)
			}
		case <-changed:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}
