package backup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Prune leaves keep backups in the folder of latest: that one, and those whose
// names sort last. It also removes the drafts of writers that were killed.
func Prune(latest string, keep int) error {
	dir := filepath.Dir(latest)
	entries, err := os.ReadDir(dir)
	errs := []error{err}
	for _, entry := range slices.Backward(entries) {
		switch name := entry.Name(); {
		case name == filepath.Base(latest):
		case strings.HasSuffix(name, ".backup") && keep > 1:
			keep--
		case strings.HasSuffix(name, ".backup"), strings.HasSuffix(name, draftSuffix):
			errs = append(errs, os.Remove(filepath.Join(dir, name)))
		}
	}
	return errors.Join(errs...)
}
