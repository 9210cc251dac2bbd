package base

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// linkTree makes a twin of a folder out of hard links. It copies the files for
// which private, if not nil, is true, and those that cannot be linked.
func linkTree(ctx context.Context, from, to string, private func(relative string) bool) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative := strings.TrimPrefix(path, from)
		target := to + relative
		switch {
		case entry.IsDir():
			if err := ctx.Err(); err != nil {
				return err
			}
			return duplicate(path, target)
		case private != nil && private(relative):
			return duplicate(path, target)
		default:
			return linkOrCopy(path, target)
		}
	})
}

func linkOrCopy(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, unix.EXDEV) || errors.Is(err, unix.EMLINK) || errors.Is(err, unix.EPERM) {
		return duplicate(from, to)
	}
	return err
}

// duplicate copies one file of any kind, or makes an empty twin of a folder.
// Overlay layers need the owner, the mode and the extended attributes kept.
func duplicate(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return errors.Join(os.Symlink(target, to), os.Lchown(to, int(stat.Uid), int(stat.Gid)))
	case fs.ModeDir:
		err = os.Mkdir(to, 0o700)
	case 0:
		err = copyContent(from, to)
	default:
		err = unix.Mknod(to, stat.Mode, int(stat.Rdev))
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chown(to, int(stat.Uid), int(stat.Gid)), os.Chmod(to, info.Mode()), copyAttributes(from, to))
}

func copyContent(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// A child forked meanwhile would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func copyAttributes(from, to string) error {
	names := make([]byte, 1024)
	size, err := unix.Llistxattr(from, names)
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "listxattr", Path: from, Err: err}
	}
	for name := range bytes.SplitSeq(names[:size], []byte{0}) {
		if name := string(name); strings.HasPrefix(name, "trusted.overlay.") || name == "security.capability" {
			value := make([]byte, 4096)
			n, err := unix.Lgetxattr(from, name, value)
			if err == nil {
				err = unix.Lsetxattr(to, name, value[:n], 0)
			}
			if err != nil {
				return &fs.PathError{Op: "copy " + name, Path: to, Err: err}
			}
		}
	}
	return nil
}

// publish builds a folder beside its place and renames it there, so that it is
// whole if it exists. The caller holds a lock.
func publish(dir string, build func(draft string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	draft := dir + draftSuffix
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(draft, 0o700)); err != nil {
		return err
	}
	if err := build(draft); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return os.Rename(draft, dir)
}

const draftSuffix = ".draft"

// flush keeps a power cut from leaving a published folder of empty files.
func flush(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return unix.Syncfs(int(f.Fd()))
}

func sameFileSystem(a, b string) bool {
	var statA, statB unix.Stat_t
	return unix.Stat(a, &statA) == nil && unix.Stat(b, &statB) == nil && statA.Dev == statB.Dev
}
