package base

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestCacheKeepsTheMostRecentlyUsed(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	shelf := filepath.Join(cache.Dir, cacheFormat, "shelf")
	if err := os.MkdirAll(filepath.Join(shelf, "killed"+draftSuffix), 0o700); err != nil {
		t.Fatal(err)
	}
	var built, kept []string
	for _, key := range []string{"a", "b", "c", "a", "broken", "d"} {
		err := cache.withEntry(t.Context(), "shelf", key, func(string) error {
			if built = append(built, key); key == "broken" {
				return errors.New(key)
			}
			return nil
		}, func(string) error { return nil })
		if (err != nil) != (key == "broken") {
			t.Fatalf("%s: %v", key, err)
		}
	}
	entries, _ := os.ReadDir(shelf)
	for _, entry := range entries {
		kept = append(kept, entry.Name())
	}
	if !slices.Equal(built, []string{"a", "b", "c", "broken", "d"}) || !slices.Equal(kept, []string{"a", "c", "d"}) {
		t.Errorf("built %v and kept %v", built, kept)
	}
}

func TestLinkBinaryIsSafeFromAnUpgrade(t *testing.T) {
	dir := t.TempDir()
	cache := Cache{Dir: t.TempDir(), Binary: filepath.Join(dir, "slipway")}
	versions := []string{"old", "new"}
	for _, version := range versions {
		if err := errors.Join(os.WriteFile(cache.Binary, []byte(version), 0o755), cache.LinkBinary(t.Context(), filepath.Join(dir, version))); err != nil {
			t.Fatal(err)
		}
	}
	for _, version := range versions {
		if got, err := os.ReadFile(filepath.Join(dir, version)); string(got) != version {
			t.Errorf("the %s copy has %q, %v", version, got, err)
		}
	}
}
