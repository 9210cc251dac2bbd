package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// format is the version of every file in this package.
const format = 1

// Versioned is embedded in every stored file.
type Versioned struct {
	Format int `json:"format"`
}

// NewerError says that a file was written by a later Slipway.
type NewerError struct {
	Path   string
	Format int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format %d, and this Slipway reads up to %d; use a newer Slipway", e.Path, e.Format, format)
}

// DamagedError says that a file is not what Slipway wrote.
type DamagedError struct {
	Path string
	Err  error
}

func (e *DamagedError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.Path, e.Err) }

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var version Versioned
	if json.Unmarshal(data, &version) == nil && version.Format > format {
		return &NewerError{Path: path, Format: version.Format}
	}
	if err := json.Unmarshal(data, into); err != nil {
		return &DamagedError{Path: path, Err: err}
	}
	return nil
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}

func writeFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir))
}
