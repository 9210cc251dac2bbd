// Package cli tests the built binary's commands that start no node, with the
// scripts in testdata.
package cli
