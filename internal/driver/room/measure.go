package room

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"slipway.dev/slipway/internal/statfs"
)

// Measure looks at this computer, and at the file system that dir is on or will be on.
func Measure(dir string) Facts {
	return Facts{
		Dir:              dir,
		FreeDisk:         freeSpace(dir),
		AvailableMemory:  numberAfter("/proc/meminfo", "MemAvailable:") << 10,
		InotifyInstances: numberAfter("/proc/sys/fs/inotify/max_user_instances", ""),
		InotifyWatches:   numberAfter("/proc/sys/fs/inotify/max_user_watches", ""),
	}
}

func freeSpace(dir string) int64 {
	if !filepath.IsAbs(dir) {
		return -1
	}
	return statfs.Free(dir)
}

// numberAfter returns the number that follows a label in a file, or -1.
func numberAfter(path, label string) int64 {
	content, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(content), label)
	number := int64(-1)
	_, _ = fmt.Sscan(rest, &number)
	return number
}
