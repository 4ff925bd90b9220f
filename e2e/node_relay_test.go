//go:build e2e

package e2e

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// meter limits and counts the bytes that cross a machine's relays.
type meter struct {
	// rate is in bytes a second, each way. 0 is no limit.
	rate             atomic.Int64
	toNode, fromNode atomic.Int64
}

// relay is a stretch of network that can fail, or be slow.
type relay struct {
	address string
	meter   *meter

	mu    sync.Mutex
	open  chan struct{} // closed while bytes pass
	conns []net.Conn
}

func newRelay(t testing.TB, target string, m *meter) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{address: listener.Addr().String(), meter: m, open: make(chan struct{})}
	r.heal()
	t.Cleanup(func() {
		_ = listener.Close()
		r.drop()
		r.heal()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			r.mu.Lock()
			r.conns = append(r.conns, near, far)
			r.mu.Unlock()
			go r.pass(near, far, &m.fromNode)
			go r.pass(far, near, &m.toNode)
		}
	}()
	return r
}

func (r *relay) pass(from, to net.Conn, count *atomic.Int64) {
	defer to.Close()
	for buffer := make([]byte, 8<<10); ; {
		n, err := from.Read(buffer)
		if rate := r.meter.rate.Load(); rate > 0 {
			time.Sleep(time.Duration(n) * time.Second / time.Duration(rate))
		}
		count.Add(int64(n))
		r.mu.Lock()
		open := r.open
		r.mu.Unlock()
		<-open
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

// cut lets nothing pass and tells nobody. As with TCP, what was sent meanwhile
// arrives after heal, unless the connection is dropped first.
func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.open:
		r.open = make(chan struct{})
	default:
	}
}

func (r *relay) heal() {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.open:
	default:
		close(r.open)
	}
}

// drop ends the connections, and loses what they hold.
func (r *relay) drop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.conns = nil
}
