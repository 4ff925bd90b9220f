package transport

import (
	"context"
	"encoding/json"
	"time"
)

// A node renews its lease every RenewInterval, and counts as offline after LeaseTimeout without a renewal.
const (
	RenewInterval = time.Second
	LeaseTimeout  = 5 * time.Second
)

const leaseKey = "lease"

// Lease is a node's heartbeat.
type Lease struct {
	// SecretDigest is the digest of the node's secret.
	SecretDigest string   `json:"Key"`
	Info         NodeInfo `json:"About"`
	// Instance identifies the node's process. Term identifies one unbroken period of being
	// connected, and is "" in the last lease of a node that exits.
	Instance string `json:"Run"`
	Term     string `json:"Term"`
	// Count grows with each renewal in a term.
	Count int `json:"Count"`
	// Crash says how the node's last process ended, in the first term of one that has come back by itself.
	Crash string `json:"Crash,omitempty"`
}

// LeaseWriter returns the function with which a node writes its lease.
func (l *Link) LeaseWriter(ctx context.Context) (func(context.Context, Lease) error, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	bucket, err := l.conn.js.KeyValue(ctx, l.names.id)
	return func(ctx context.Context, lease Lease) error {
		ctx, cancel := context.WithTimeout(ctx, 2*RenewInterval)
		defer cancel()
		data, _ := json.Marshal(lease) // it has only strings and numbers
		_, err := bucket.Put(ctx, leaseKey, data)
		return err
	}, err
}

// WatchLease passes each renewal to handle, beginning with the current one. It returns nil
// once none has come for LeaseTimeout, or when the connection is lost or replaced.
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
		case entry, isOpen := <-watcher.Updates():
			if !isOpen {
				return nil
			}
			var lease Lease
			if entry != nil && json.Unmarshal(entry.Value(), &lease) == nil {
				expiry.Stop() // handle may wait for a transfer
				handle(lease)
				expiry.Reset(LeaseTimeout)
			}
		case <-changed:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}
