package base

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLinkTree(t *testing.T) {
	from := t.TempDir()
	if err := errors.Join(
		os.Mkdir(from+"/dir", 0o700), os.Chmod(from+"/dir", 0o777|fs.ModeSticky), unix.Setxattr(from+"/dir", "trusted.overlay.opaque", []byte("y"), 0),
		os.WriteFile(from+"/dir/file", []byte("text"), 0o600), os.Chmod(from+"/dir/file", 0o755|fs.ModeSetuid),
		os.WriteFile(from+"/private", nil, 0o600), os.Symlink("/missing", from+"/link"), unix.Mknod(from+"/whiteout", unix.S_IFCHR, 0),
	); err != nil {
		t.Fatal(err)
	}
	memory, err := os.MkdirTemp("/dev/shm", "slipway-test")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(memory)

	for _, parent := range []string{t.TempDir(), memory} {
		to := parent + "/twin"
		if err := linkTree(t.Context(), from, to, func(path string) bool { return path == "/private" }); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"/dir", "/dir/file", "/private", "/link", "/whiteout"} {
			original, _ := os.Lstat(from + name)
			twin, err := os.Lstat(to + name)
			linked := sameFileSystem(from, to) && !original.IsDir() && name != "/private"
			if err != nil || twin.Mode() != original.Mode() || os.SameFile(original, twin) != linked {
				t.Errorf("%s: got %v, %v; want the mode %s, linked: %t", to+name, twin, err, original.Mode(), linked)
			}
		}
		content, _ := os.ReadFile(to + "/dir/file")
		if _, err := unix.Getxattr(to+"/dir", "trusted.overlay.opaque", nil); err != nil || string(content) != "text" {
			t.Errorf("%s has the content %q, and its attribute gives %v", to, content, err)
		}
	}
}
