// Package e2e tests Slipway through its built binary, on real nodes, in a
// network namespace with no uplink. It needs Linux and root.
package e2e
