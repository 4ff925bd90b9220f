package spool

import (
	"errors"
	"io"
	"os"
	"strings"
)

// LongText is the size from which a reply is saved in a file of its own, which an entry
// names. As JSON inside the entry, it would take several times its size in memory to read.
const LongText = 1 << 20

// WriteText saves a long text, and syncs it so that it survives a crash of the machine.
func WriteText(dir *os.Root, name, text string) error {
	file, err := dir.OpenFile(name, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// ReadText returns what WriteText saved, with no second copy in memory.
func ReadText(dir *os.Root, name string) (string, error) {
	file, err := dir.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	if info, err := file.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	_, err = io.Copy(&text, file)
	return text.String(), err
}
