// Package filelock is a lock between processes that says who holds it. The
// kernel releases it when the holder dies, and releasing it leaves no file.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Lock is a held lock.
type Lock struct{ file *os.File }

// HeldError says that someone else has the lock.
type HeldError struct{ Holder string }

func (e *HeldError) Error() string { return "it is in use by " + e.Holder }

// Try takes the lock for a purpose, such as "create cluster", or returns a HeldError.
func Try(path, purpose string) (*Lock, error) {
	for {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			file.Close()
			if errors.Is(err, syscall.EWOULDBLOCK) {
				return nil, &HeldError{Holder: holder(path)}
			}
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		// The last holder may have removed the file between the open and the lock.
		if !isAt(file, path) {
			file.Close()
			continue
		}
		note := fmt.Sprintf("`slipway %s` (process %d, since %s)\n", purpose, os.Getpid(), time.Now().Format(time.TimeOnly))
		_, err = file.WriteAt([]byte(note), 0)
		if err := errors.Join(err, file.Truncate(int64(len(note)))); err != nil {
			file.Close()
			return nil, err
		}
		return &Lock{file: file}, nil
	}
}

// Acquire waits for the lock. waiting is called on every attempt that finds it
// held, and ends the wait by returning an error.
func Acquire(ctx context.Context, path, purpose string, waiting func(*HeldError) error) (*Lock, error) {
	for {
		lock, err := Try(path, purpose)
		held, isHeld := errors.AsType[*HeldError](err)
		if !isHeld {
			return lock, err
		}
		if err := waiting(held); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", context.Cause(ctx), held)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// File returns the locked file. A child that inherits it keeps the lock held
// after its parent is killed, for as long as it lives.
func (l *Lock) File() *os.File { return l.file }

// Release gives the lock up.
func (l *Lock) Release() {
	if isAt(l.file, l.file.Name()) {
		_ = os.Remove(l.file.Name()) // A file left behind blocks nobody.
	}
	l.file.Close()
}

func isAt(file *os.File, path string) bool {
	var opened, named fs.FileInfo
	opened, err := file.Stat()
	if err == nil {
		named, err = os.Stat(path)
	}
	return err == nil && os.SameFile(opened, named)
}

func holder(path string) string {
	if note, err := os.ReadFile(path); err == nil && len(note) > 0 {
		return strings.TrimSpace(string(note))
	}
	return "another slipway command"
}
