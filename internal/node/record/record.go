// Package record stores the small JSON files that describe a machine or its
// network. Each carries its format's version, is replaced atomically, and is
// readable by its owner alone.
package record

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/google/renameio/v2"
)

// version is shared by all records. A machine keeps the binary that it was made
// with, so raising it cuts a driver off from older machines' inits.
const version = 1

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Marshal encodes a value with the format's version.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(envelope[any]{Version: version, Data: value})
}

// Unmarshal decodes what Marshal wrote, and refuses a newer format.
func Unmarshal(data []byte, value any) error {
	var stored envelope[json.RawMessage]
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Version > version {
		return fmt.Errorf("it has format %d and this Slipway reads up to %d: use the newer Slipway that wrote it", stored.Version, version)
	}
	return json.Unmarshal(stored.Data, value)
}

// Write replaces the file at path.
func Write(path string, value any) error {
	data, err := Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600)
}

// Read decodes a file. A missing one gives an error that matches fs.ErrNotExist.
func Read[T any](files fs.FS, name string) (T, error) {
	var value T
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return value, err
	}
	if err := Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("read %s: %w", name, err)
	}
	return value, nil
}
