package transport

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheCacheKeepsWhatMayStillBeNeeded(t *testing.T) {
	dir := t.TempDir()
	c := openCache(dir)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	wanted := map[string]bool{"oldest": false, "resent": true, "newest": true, "unread": true, "abandoned": false}
	for text := range wanted {
		_, err := c.put(chunk{file: Digest(text), data: []byte(text)})
		check(err)
	}
	for _, text := range []string{"resent", "oldest", "newest"} {
		check(c.read(Digest(text), io.Discard))
	}
	_, err := c.put(chunk{file: Digest("resent")})
	check(err)
	c.trim(5 << 10)
	check(os.Chtimes(filepath.Join(dir, Digest("abandoned")), time.Time{}, time.Now().Add(-maxFileAge-time.Minute)))

	next := openCache(dir)
	for text, isWanted := range wanted {
		if err := next.read(Digest(text), io.Discard); (err == nil) != isWanted {
			t.Errorf("reading %s gave %v", text, err)
		}
	}
}
