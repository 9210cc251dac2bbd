package buildid

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheRunningBinaryHasTheIDOfItsFile(t *testing.T) {
	want, err := At("/proc/self/exe")
	if got, ok := Running(); err != nil || !ok || got != want {
		t.Errorf("got %q, %t; want %q (%v)", got, ok, want, err)
	}
}

func TestAFileWithoutABuildIDIsHashedWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "binary")
	if err := os.WriteFile(path, []byte("abc"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := At(path); err != nil || got != "ba7816bf8f01cfea414140de" {
		t.Errorf("got %q, %v", got, err)
	}
}
