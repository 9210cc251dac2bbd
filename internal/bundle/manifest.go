package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
)

// format rises when the layout changes, or when nodes come to need something
// that older bundles lack.
const format = 1

var idSyntax = regexp.MustCompile(`^[0-9a-f]{12}$`)

// manifest is the content of bundle.json. The long list of files is kept apart,
// so that listing bundles is cheap.
type manifest struct {
	Format int `json:"format"`
	Bundle
}

// parseManifest accepts only a bundle that this Slipway can use on this computer.
func parseManifest(data []byte) (*Bundle, error) {
	// A newer format may give the other fields new types, so its number is read alone.
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, damage("%s: %v", manifestName, err)
	}
	if header.Format > format {
		return nil, fmt.Errorf("it has format %d, and this Slipway reads format %d: use a newer Slipway", header.Format, format)
	}
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, damage("%s: %v", manifestName, err)
	}
	if m.Format != format || !idSyntax.MatchString(m.ID) || !m.KubernetesVersion.Exact() {
		return nil, damage("%s lacks a format, an ID or an exact version", manifestName)
	}
	if m.Arch != runtime.GOARCH {
		return nil, fmt.Errorf("it is for %q, and this computer is %s: build one on %[2]s", m.Arch, runtime.GOARCH)
	}
	return &m.Bundle, nil
}

// parseInventory accepts only the list of files that the bundle's ID was made from.
func (b *Bundle) parseInventory(data []byte) (inventory, error) {
	if b.contentID(data) != b.ID {
		return nil, damage("%s and %s do not match the ID", manifestName, inventoryName)
	}
	var files inventory
	if err := json.Unmarshal(data, &files); err != nil {
		return nil, damage("%s: %v", inventoryName, err)
	}
	return files, nil
}

func (b *Bundle) contentID(inventoryData []byte) string {
	h := sha256.New()
	fmt.Fprintf(h, "%d %s %s %q\n%s", format, b.KubernetesVersion, b.Arch, b.Packages, inventoryData)
	return hex.EncodeToString(h.Sum(nil))[:12]
}

func (b *Bundle) readPart(name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(b.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damage("%s is missing", name)
	}
	return data, err
}

func (b *Bundle) readInventory() (inventory, error) {
	data, err := b.readPart(inventoryName)
	if err != nil {
		return nil, err
	}
	return b.parseInventory(data)
}

// describe gives a newly built bundle its ID and size, and writes both lists.
func (b *Bundle) describe(files inventory) error {
	inventoryData, err := json.Marshal(files)
	if err != nil {
		return err
	}
	b.ID, b.Size = b.contentID(inventoryData), files.size()
	manifestData, err := json.MarshalIndent(manifest{Format: format, Bundle: *b}, "", "  ")
	if err != nil {
		return err
	}
	return b.writeLists(manifestData, inventoryData)
}

func (b *Bundle) writeLists(manifestData, inventoryData []byte) error {
	return errors.Join(
		writeText(filepath.Join(b.dir, manifestName), manifestData),
		writeText(filepath.Join(b.dir, inventoryName), inventoryData),
	)
}

func damage(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// explain names the bundle in an error, and says what to do about damage.
func (b *Bundle) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("bundle %s is %w; run `slipway bundle remove %[1]s`, then build or import it again", b.ID, err)
	default:
		return fmt.Errorf("bundle %s: %w", b.ID, err)
	}
}
