// Package bundle builds, caches and verifies all that one Kubernetes version
// needs: the node's root file system, the binaries and the container images.
// docs/bundles.md describes the sources and the stored format.
package bundle

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"slipway.dev/slipway/internal/kubeversion"
)

var (
	// ErrNotFound means that the cache holds no bundle with the ID.
	ErrNotFound = errors.New("no such bundle")
	// ErrDamaged means that a bundle's files are not those that its manifest lists.
	ErrDamaged = errors.New("damaged")
)

// The parts of a bundle's folder.
const (
	manifestName  = "bundle.json"
	inventoryName = "files.json"
	rootFSDir     = "rootfs"
	hostBinDir    = "bin"
	imagesDir     = "images"
)

// nodeBinaries are the Kubernetes programs in the root file system.
func nodeBinaries() []string { return []string{"kubeadm", "kubectl", "kubelet"} }

// hostBinaries are the other programs that Binary offers.
func hostBinaries() []string { return []string{"kube-apiserver", "kube-controller-manager"} }

// imageBinaries are the programs that each get an image.
func imageBinaries() []string { return append(hostBinaries(), "kube-scheduler", "kube-proxy") }

func allBinaries() []string { return append(nodeBinaries(), imageBinaries()...) }

// Bundle is one cached bundle. Its files never change.
type Bundle struct {
	// ID is 12 hex digits that follow from the content.
	ID                string              `json:"id"`
	KubernetesVersion kubeversion.Version `json:"kubernetesVersion"`
	// Arch is Go's name for the processor architecture.
	Arch    string    `json:"arch"`
	Created time.Time `json:"created"`
	// Source says where Kubernetes came from: "conda" or "release".
	Source string `json:"source"`
	// Size is the sum of the files' sizes in bytes.
	Size int64 `json:"size"`
	// Packages are the Debian packages in the root file system.
	Packages []Package `json:"packages"`

	dir string
}

// Package is a Debian package at the version that a bundle got.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// RootFS returns the node's root file system. Its files may be hard-linked
// elsewhere, so nothing may write to them.
func (b *Bundle) RootFS() string { return filepath.Join(b.dir, rootFSDir) }

// Binary returns the path of kubectl, kubeadm, kubelet, kube-apiserver or
// kube-controller-manager. Each runs on the host as it is.
func (b *Bundle) Binary(name string) string {
	if slices.Contains(nodeBinaries(), name) {
		return filepath.Join(b.RootFS(), "usr/bin", name)
	}
	return filepath.Join(b.dir, hostBinDir, name)
}

// Progress receives one short line for each stage, one call at a time. It may be nil.
type Progress func(message string)

func (p Progress) say(format string, args ...any) {
	if p != nil {
		p(fmt.Sprintf(format, args...))
	}
}
