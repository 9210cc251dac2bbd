package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/base"
	"slipway.dev/slipway/internal/driver/local/cgroup"
)

// site is everything that one cluster has on this computer. Its folder holds:
//
//	network.json      the subnet, the ports and the next address
//	gateway/          the gateway's binary, socket and log
//	endpoint/         if the cluster has a manager: its program, and its endpoint's keys and log
//	bases/BUNDLE/     what machines start from
//	machines/NAME/    machine.json and the machine's disk
type site struct {
	owner   driver.Owner
	dir     string
	cache   base.Cache
	cgroups cgroup.Layout
}

func (d *Driver) site(owner driver.Owner) (*site, error) {
	if err := owner.Check(); err != nil {
		return nil, err
	}
	// The processes that are given these paths do not share our working folder.
	dir, dirErr := filepath.Abs(d.options.Dir)
	cacheDir, cacheErr := filepath.Abs(d.options.CacheDir)
	cgroups, cgroupsErr := cgroup.Discover()
	return &site{
		owner:   owner,
		dir:     filepath.Join(dir, markOf(owner)),
		cache:   base.Cache{Dir: cacheDir, Binary: d.options.Binary},
		cgroups: cgroups,
	}, errors.Join(dirErr, cacheErr, cgroupsErr)
}

func (s *site) cgroup() cgroup.Group { return s.cgroups.Top().Child(markOf(s.owner)) }

func (s *site) base(bundleID string) base.Base {
	return base.Base(filepath.Join(s.dir, "bases", bundleID))
}

// makeDir makes a folder of the site. Deleting the last other cluster removes
// the folder above, and may do so between two steps of this.
func (s *site) makeDir(name string) (err error) {
	for range 5 {
		if err = os.MkdirAll(filepath.Join(s.dir, name), 0o700); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func folderNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Prepare makes the cluster's node base for a bundle.
func (d *Driver) Prepare(ctx context.Context, owner driver.Owner, bundleID string) error {
	s, err := d.site(owner)
	if err != nil {
		return err
	}
	if !filepath.IsLocal(bundleID) || strings.Contains(bundleID, "/") || bundleID == "." {
		return driver.Refusef("%q is not a bundle's ID: `slipway bundle list` shows them", bundleID)
	}
	if s.base(bundleID).Exists() {
		return nil
	}
	unlock, err := s.lock(ctx, basesLock)
	if err != nil {
		return err
	}
	defer unlock()
	source, err := d.options.Bundles.Get(bundleID)
	if errors.Is(err, bundle.ErrNotFound) || errors.Is(err, bundle.ErrDamaged) {
		return &driver.RefusedError{Err: err}
	} else if err != nil {
		return err
	}
	if err := s.makeDir("bases"); err != nil {
		return err
	}
	if err := s.cache.Make(ctx, s.base(bundleID), source); err != nil {
		return fmt.Errorf("prepare the bundle %s: %w", bundleID, err)
	}
	return nil
}
