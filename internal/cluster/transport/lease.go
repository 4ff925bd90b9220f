package transport

import (
	"context"
	"encoding/json"
	"time"
)

// A node renews its lease at each Beat, and is out of reach after Lapse without one.
const (
	RenewInterval = time.Second
	LeaseTimeout  = 5 * time.Second
)

const leaseKey = "lease"

// Lease is a node's word that it is there.
type Lease struct {
	// SecretDigest is the digest of its secret.
	SecretDigest string   `json:"Key"`
	Info         NodeInfo `json:"About"`
	// Instance names its process, and Term one unbroken time in reach. Term is "" as it leaves.
	Instance string `json:"Run"`
	Term     string `json:"Term"`
	// Count tells one renewal from the next.
	Count int `json:"Count"`
}

// LeaseWriter returns the function by which a node writes its lease.
func (l *Link) LeaseWriter(ctx context.Context) (func(context.Context, Lease) error, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	bucket, err := l.conn.js.KeyValue(ctx, l.names.id)
	return func(ctx context.Context, lease Lease) error {
		ctx, cancel := context.WithTimeout(ctx, 2*RenewInterval)
		defer cancel()
		data, _ := json.Marshal(lease) // strings and numbers alone
		_, err := bucket.Put(ctx, leaseKey, data)
		return err
	}, err
}

// WatchLease hands each renewal to take, beginning with the one in force. It returns nil
// once none has come for Lapse, or the connection has changed.
func (l *Link) WatchLease(ctx context.Context, handle func(Lease)) error {
	changed := l.conn.Changed()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	expiry := time.AfterFunc(LeaseTimeout, cancel)
	defer expiry.Stop()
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
				expiry.Reset(LeaseTimeout)
				handle(lease)
			}
		case <-changed:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}
