package types

import (
	"errors"
	"fmt"
)

// ErrInvalid marks a request that is wrong in itself, so that a retry cannot succeed.
var ErrInvalid = errors.New("invalid request")

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }

// Invalidf formats an error that matches ErrInvalid, without adding ErrInvalid's text.
func Invalidf(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }
