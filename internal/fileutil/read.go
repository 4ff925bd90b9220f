package fileutil

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"
)

// maxSettingsSize leaves room for ~/.claude.json, which grows with every project.
const maxSettingsSize = 64 << 20

// ReadSettings reads a settings file of an agent or a project. It refuses anything but a regular
// file of limited size, because a cloned project can put anything there, such as a link to
// /dev/zero.
func ReadSettings(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe would block
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsSize {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, maxSettingsSize>>20)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, maxSettingsSize))
	return content.Bytes(), err
}
