package fileutil

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity returns a string that identifies a file. It survives a rename, and differs for a new
// file that reuses the inode. It is "" if the file cannot be reached.
func Identity(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%d@%d.%d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
