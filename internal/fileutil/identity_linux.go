package fileutil

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity returns a string that identifies a file. It survives a rename, and differs for a new
// file that reuses the inode. It is "" if the file system does not record creation times.
func Identity(path string) string {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return ""
	}
	return fmt.Sprintf("%d@%d.%d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}
