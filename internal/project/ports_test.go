package project

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"crux/internal/proc"
)

func TestPortBlocks(t *testing.T) {
	for _, c := range []struct{ first, last, lastBelow, firstAbove int }{{32768, 60999, 32750, 61000}, {30005, 40000, 29990, 40010}} {
		blocks := portBlocks(c.first, c.last)
		at := slices.Index(blocks, c.lastBelow)
		if blocks[0] != firstPort || blocks[at+1] != c.firstAbove || blocks[len(blocks)-1] != 65520 {
			t.Errorf("%+v: got %d … %d, %d … %d", c, blocks[0], blocks[at], blocks[at+1], blocks[len(blocks)-1])
		}
	}
	if len(portBlocks(1024, 65535)) == 0 {
		t.Error("a machine whose ports are all ephemeral gets none")
	}
}

func TestEachRecordHasItsOwnPorts(t *testing.T) {
	claims := portClaims(t.TempDir())
	records := t.TempDir()
	blocks := slices.DeleteFunc(portBlocks(proc.EphemeralPorts())[:20], isBlockInUse)[:2]
	claim := func(name string) int {
		port, _ := claims.claim(filepath.Join(records, name), blocks)
		return port
	}
	expect := func(what string, got, want int) {
		t.Helper()
		if got != want {
			t.Fatalf("%s: got %d, want %d", what, got, want)
		}
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	first := claim("a")
	other := blocks[0] + blocks[1] - first
	must(os.WriteFile(filepath.Join(records, "copy"), []byte(strconv.Itoa(first)), 0o600))
	expect("a copy", claim("copy"), other)
	expect("with none left", claim("b"), 0)

	must(os.Rename(filepath.Join(records, "a"), filepath.Join(records, "moved")))
	expect("after a move", claim("moved"), first)
	must(os.Remove(claims.path(first)))
	expect("after /tmp was emptied", claim("moved"), first)
	must(os.Remove(filepath.Join(records, "copy")))
	expect("after a release", claim("b"), other)
}

func TestPortsInUseAreNotChosenButKept(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	block := server.Addr().(*net.TCPAddr).Port - portsPerBlock + 1
	claims := portClaims(t.TempDir())
	record := filepath.Join(t.TempDir(), "dev")
	if port, err := claims.claim(record, []int{block}); err == nil {
		t.Fatalf("got %d, whose last port is in use", port)
	}
	if err := os.WriteFile(record, []byte(strconv.Itoa(block)), 0o600); err != nil {
		t.Fatal(err)
	}
	if port, err := claims.claim(record, nil); port != block {
		t.Fatalf("got %d, %v; want its own %d", port, err, block)
	}
}
