package types

import (
	"errors"
	"fmt"
)

// ErrInvalid marks a request that is wrong in itself, so that repeating it is no use.
var ErrInvalid = errors.New("invalid request")

type invalid struct{ error }

func (invalid) Is(target error) bool { return target == ErrInvalid }

// Invalidf returns an error that is ErrInvalid, with only the given text.
func Invalidf(format string, args ...any) error { return invalid{fmt.Errorf(format, args...)} }
