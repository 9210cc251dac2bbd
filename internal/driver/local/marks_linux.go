package local

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/cgroup"
	"slipway.dev/slipway/internal/driver/local/hostnet"
)

var markPattern = regexp.MustCompile(`^slipway-([a-z0-9][a-z0-9.-]*)-([a-z0-9]{10})$`)

// markOf returns the name of a cluster's folder, cgroup and firewall table, and its links' alias.
func markOf(owner driver.Owner) string { return "slipway-" + owner.Name + "-" + owner.ID }

func parseMark(mark string) (driver.Owner, bool) {
	match := markPattern.FindStringSubmatch(mark)
	if match == nil {
		return driver.Owner{}, false
	}
	return driver.Owner{Name: match[1], ID: match[2]}, true
}

// Owners finds the clusters of a name by their folders, cgroups, links and firewall tables.
func (d *Driver) Owners(_ context.Context, name string) ([]driver.Owner, error) {
	folders, foldersErr := folderNames(d.options.Dir)
	cgroups, cgroupsErr := cgroup.Discover()
	network, networkErr := hostnet.Marks()
	trusted, trustedErr := d.trustedMarks()
	if err := errors.Join(foldersErr, cgroupsErr, networkErr, trustedErr); err != nil {
		return nil, err
	}
	marks := slices.Concat(folders, cgroups.Top().Children(), network, trusted)
	slices.Sort(marks)
	var owners []driver.Owner
	for _, mark := range slices.Compact(marks) {
		if owner, ok := parseMark(mark); ok && owner.Name == name {
			owners = append(owners, owner)
		}
	}
	return owners, nil
}
