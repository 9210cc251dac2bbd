// Package statfs looks at the file system that a folder is on, or will be on once it is made.
package statfs

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Nearest returns dir, or else the nearest folder above it that exists, with the figures of its file system.
func Nearest(dir string) (existing string, stat unix.Statfs_t, ok bool) {
	for ; unix.Statfs(dir, &stat) != nil; dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return "", stat, false
		}
	}
	return dir, stat, true
}

// Free returns how many bytes can still be written there, or -1 if that cannot be told.
func Free(dir string) int64 {
	_, stat, ok := Nearest(dir)
	if !ok {
		return -1
	}
	return int64(stat.Bavail * uint64(stat.Bsize))
}
