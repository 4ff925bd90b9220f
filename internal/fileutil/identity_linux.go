package fileutil

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity is the same for a file after a rename, and differs for a new file that gets
// its inode. It is "" where the disk keeps no time of birth.
func Identity(path string) string {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return ""
	}
	return fmt.Sprintf("%d@%d.%d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}
