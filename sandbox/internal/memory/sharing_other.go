//go:build !linux

package memory

import (
	"errors"
	"os"
)

// Best returns the fastest strategy that works here.
func Best() Strategy { return Compare }

func share([]byte) (*os.File, []byte, error) { return nil, nil, errors.ErrUnsupported }
func overlay([]byte, *os.File) error         { return errors.ErrUnsupported }
func discard([]byte) error                   { return errors.ErrUnsupported }
func (r *Region) findCopies() error          { return errors.ErrUnsupported }
func (r *Region) restoreDirty() error        { return errors.ErrUnsupported }
