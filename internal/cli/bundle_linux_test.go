package cli

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"slipway.dev/slipway/internal/testkit/must"
)

func TestAnArchiveReplacesOnlyARegularFile(t *testing.T) {
	dir := t.TempDir()
	file, pipe, link := filepath.Join(dir, "file"), filepath.Join(dir, "pipe"), filepath.Join(dir, "link")
	must.Succeed(t, os.WriteFile(file, nil, 0o600))
	must.Succeed(t, syscall.Mkfifo(pipe, 0o600))
	must.Succeed(t, os.Symlink(file, link))
	for path, isRegular := range map[string]bool{file: true, pipe: false, link: false} {
		err := new(app).writeArchive(path, func(io.Writer) error { return nil })
		info, statErr := os.Lstat(path)
		must.Succeed(t, statErr)
		if (err == nil) != isRegular || info.Mode().IsRegular() != isRegular {
			t.Errorf("%s: got %v, and it is now %s", filepath.Base(path), err, info.Mode())
		}
	}
}
