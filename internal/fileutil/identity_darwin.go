package fileutil

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity is the same for a file after a rename, and differs for a new file that gets
// its inode. It is "" for a file that cannot be reached.
func Identity(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%d@%d.%d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
