package plugins

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"time"

	"crux/internal/fileutil"
)

// Zone returns the time zone in which a program with this environment prints its times. Like the
// C library, it falls back to UTC for a TZ that it cannot read.
func Zone(env map[string]string) *time.Location {
	name, isSet := env["TZ"]
	_, isSetHere := os.LookupEnv("TZ")
	if !isSet && !isSetHere {
		return time.Local
	}
	name = strings.TrimPrefix(name, ":")
	if !isSet {
		name = "/etc/localtime"
	}
	if zone, err := time.LoadLocation(name); err == nil {
		return zone
	}
	data := zoneFile(name)
	if strings.HasPrefix(name, "/") {
		data, _ = fileutil.ReadSettings(name) // with no data, there is no zone
	}
	zone, err := time.LoadLocationFromTZData(name, data)
	if err != nil {
		return time.UTC
	}
	return zone
}

// zoneFile wraps a POSIX rule, such as JST-9 or CET-1CEST,M3.5.0,M10.5.0/3, in a minimal zone
// file (RFC 8536), because the time package reads such rules only from a file. If the rule is
// invalid, the file's only zone applies, which is UTC.
func zoneFile(rule string) []byte {
	const name = "UTC\x00"
	block := append([]byte("TZif2"), make([]byte, 15)...)
	for _, count := range []uint32{0, 0, 0, 0, 1, uint32(len(name))} {
		block = binary.BigEndian.AppendUint32(block, count)
	}
	block = slices.Concat(block, make([]byte, 6), []byte(name))
	return slices.Concat(block, block, []byte("\n"+rule+"\n"))
}
