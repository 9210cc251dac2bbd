package bundle

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// maxListSize bounds what Import reads into memory. Real lists are under 1 MiB.
const maxListSize = 32 << 20

// Export writes a bundle as a tar archive for Import, and verifies each file as
// it goes. After an error, what it wrote is incomplete and Import refuses it.
func (s *Store) Export(ctx context.Context, b *Bundle, w io.Writer) error {
	return b.explain(b.export(ctx, tar.NewWriter(w)))
}

func (b *Bundle) export(ctx context.Context, archive *tar.Writer) error {
	if err := b.checkQuickly(ctx); err != nil {
		return err
	}
	files, err := b.readInventory()
	if err != nil {
		return err
	}
	for _, name := range []string{manifestName, inventoryName} {
		data, err := b.readPart(name)
		if err != nil {
			return err
		}
		if err := addText(archive, name, data); err != nil {
			return err
		}
	}
	for _, e := range files {
		if err := archive.WriteHeader(e.header()); err != nil {
			return err
		}
		if e.Type != typeFile {
			continue
		}
		sum, err := copyFileTo(ctx, archive, filepath.Join(b.dir, e.Path))
		if err != nil {
			return err
		}
		if sum != e.SHA256 {
			b.unseal(e)
			return damage("%s has changed", e.Path)
		}
	}
	return archive.Close()
}

// Import adds the bundle that Export wrote. It caches nothing unless every file
// is there and matches its checksum.
func (s *Store) Import(ctx context.Context, r io.Reader, p Progress) (*Bundle, error) {
	b, err := s.importArchive(ctx, tar.NewReader(r), p)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = damage("it ends too early")
	} else if errors.Is(err, tar.ErrHeader) {
		err = damage("a tar header is invalid")
	}
	switch {
	case errors.Is(err, ErrDamaged):
		return nil, fmt.Errorf("the archive is %w; copy or export it again", err)
	case err != nil:
		return nil, fmt.Errorf("import the bundle: %w", err)
	}
	return b, nil
}

func (s *Store) importArchive(ctx context.Context, archive *tar.Reader, p Progress) (*Bundle, error) {
	manifestData, err := readList(archive, manifestName)
	if _, unreadable := errors.AsType[*os.PathError](err); unreadable {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("this is not an archive from `slipway bundle export`: it does not begin with %s (decompress it first if it is compressed)", manifestName)
	}
	b, err := parseManifest(manifestData)
	if err != nil {
		return nil, err
	}
	if err := buildable(b.KubernetesVersion); err != nil {
		return nil, err
	}
	inventoryData, err := readList(archive, inventoryName)
	if err != nil {
		return nil, err
	}
	files, err := b.parseInventory(inventoryData)
	if err != nil {
		return nil, err
	}
	if err := files.validate(); err != nil {
		return nil, err
	}
	if b.Size != files.size() {
		return nil, damage("its files do not add up to its size")
	}

	work, err := s.newWorkDir(ctx)
	if err != nil {
		return nil, err
	}
	defer work.remove() //nolint:errcheck // The next sweep takes what stays.
	if err := checkDisk(s.dir, b.Size).Err(); err != nil {
		return nil, err
	}
	p.say("Importing bundle %s for Kubernetes %s (%s)", b.ID, b.KubernetesVersion, mebibytes(b.Size))
	b.dir = work.path("bundle")
	if err := errors.Join(makeDir(b.dir, 0o755), b.writeLists(manifestData, inventoryData)); err != nil {
		return nil, err
	}
	if err := unpack(ctx, archive, files, b.dir); err != nil {
		return nil, err
	}
	return s.publish(ctx, work, b, files)
}

func readList(archive *tar.Reader, name string) ([]byte, error) {
	header, err := archive.Next()
	if err != nil {
		return nil, err
	}
	if header.Name != name || header.Size > maxListSize {
		return nil, damage("%s is missing", name)
	}
	return io.ReadAll(archive)
}

// unpack takes names, modes and link targets from the validated list alone. The
// archive's own headers only have to agree with it.
func unpack(ctx context.Context, archive *tar.Reader, files inventory, dir string) error {
	for _, e := range files {
		got, err := archive.Next()
		if err != nil {
			return err
		}
		if want := e.header(); got.Name != want.Name || got.Typeflag != want.Typeflag || got.Size != want.Size || got.Linkname != want.Linkname {
			return damage("%q is not the %q that %s lists", got.Name, e.Path, inventoryName)
		}
		if e.Type != typeFile {
			if err := e.create(dir); err != nil {
				return err
			}
			continue
		}
		sum, err := writeFile(ctx, filepath.Join(dir, e.Path), e.fileMode(), archive)
		if err != nil {
			return err
		}
		if sum != e.SHA256 {
			return damage("%q does not match its checksum", e.Path)
		}
	}
	switch extra, err := archive.Next(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	default:
		return damage("%q does not belong in it", extra.Name)
	}
}
