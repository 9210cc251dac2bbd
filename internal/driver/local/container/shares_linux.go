package container

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// share is one of the user's mounts, cloned from the host and not yet attached.
type share struct {
	v1alpha1.Mount
	tree *os.File
}

func openShares(mounts []v1alpha1.Mount) ([]share, error) {
	var shares []share
	for _, m := range mounts {
		tree, err := cloneTree(m.HostPath)
		if err != nil {
			return nil, err
		}
		shares = append(shares, share{m, tree})
	}
	// A mount must come after any that it lies below.
	slices.SortStableFunc(shares, func(a, b share) int {
		return cmp.Compare(filepath.Clean(a.MachinePath), filepath.Clean(b.MachinePath))
	})
	return shares, nil
}

func attachShares(shares []share) error {
	for _, s := range shares {
		if err := errors.Join(s.attach(), s.tree.Close()); err != nil {
			return fmt.Errorf("%s at %s: %w", s.HostPath, s.MachinePath, err)
		}
	}
	return nil
}

func (s share) attach() error {
	if err := attachTree(s.tree, s.MachinePath); err != nil {
		return err
	}
	// The clone is a peer of the host's mount, which is what Bidirectional asks for.
	if s.Propagation != corev1.MountPropagationBidirectional {
		propagation := uintptr(unix.MS_PRIVATE)
		if s.Propagation == corev1.MountPropagationHostToContainer {
			propagation = unix.MS_SLAVE
		}
		if err := mount("", s.MachinePath, "", propagation|unix.MS_REC, ""); err != nil {
			return err
		}
	}
	if !s.ReadOnly {
		return nil
	}
	err := unix.MountSetattr(unix.AT_FDCWD, s.MachinePath, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if errors.Is(err, unix.ENOSYS) { // Before Linux 5.12, only the top mount can be reached.
		return mount("", s.MachinePath, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, "")
	}
	return err
}

// cloneTree takes a copy of the mounts at path that can be attached after the root has changed.
func cloneTree(path string) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, &fs.PathError{Op: "open_tree", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// attachTree mounts a clone at target, which it makes if it is missing.
func attachTree(tree *os.File, target string) error {
	source, err := tree.Stat()
	if err != nil {
		return err
	}
	if source.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if _, missing := os.Stat(target); missing != nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	if err := unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}
