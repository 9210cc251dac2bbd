// Package etcd lets Slipway's binary play etcd.
package etcd

import "go.etcd.io/etcd/server/v3/etcdmain"

// Main runs etcd with etcd's own flags. It ends the process when etcd stops.
func Main(args []string) error {
	etcdmain.Main(append([]string{"etcd"}, args...))
	return nil
}
