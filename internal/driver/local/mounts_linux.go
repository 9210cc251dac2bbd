package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/mountinfo"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

// prepareMount makes a missing host folder, as Docker does, and refuses what could not work.
func prepareMount(mount v1alpha1.Mount) error {
	if !filepath.IsAbs(mount.HostPath) || !filepath.IsAbs(mount.MachinePath) || filepath.Clean(mount.MachinePath) == "/" {
		return driver.Refusef("cannot mount %q at %q: both paths must be absolute, and machinePath must not be /", mount.HostPath, mount.MachinePath)
	}
	_, err := os.Stat(mount.HostPath)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(mount.HostPath, 0o755)
	}
	if err != nil {
		return driver.Refusef("cannot mount %s: %w", mount.HostPath, err)
	}
	if mount.Propagation == "" || mount.Propagation == corev1.MountPropagationNone {
		return nil
	}
	holder, err := mountHolding(mount.HostPath)
	if err != nil {
		return err
	}
	receives := mount.Propagation == corev1.MountPropagationHostToContainer && strings.Contains(holder.Optional, "master:")
	if !receives && !strings.Contains(holder.Optional, "shared:") {
		return driver.Refusef("%s propagation needs %s to be on a shared mount: run `mount --make-shared %s`", mount.Propagation, mount.HostPath, holder.Mountpoint)
	}
	return nil
}

// mountHolding returns the mount that an existing path is on.
func mountHolding(path string) (*mountinfo.Info, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	mounts, err := mountinfo.GetMounts(nil)
	holder := &mountinfo.Info{}
	for _, mount := range mounts {
		if strings.HasPrefix(path+"/", strings.TrimSuffix(mount.Mountpoint, "/")+"/") && len(mount.Mountpoint) >= len(holder.Mountpoint) {
			holder = mount
		}
	}
	return holder, err
}
