package backup

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"filippo.io/age"
)

// maxSmallEntry bounds the entries that are held in memory.
const maxSmallEntry = 64 << 20

// File is a backup that has been verified. It stays readable if its path is removed.
type File struct {
	Contents

	// Digest identifies what the backup holds.
	Digest string

	file       *os.File
	identities []age.Identity
}

// Open reads a whole backup and checks every checksum. The caller must close it.
func Open(path string, identities []age.Identity) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	verified, err := verify(file, identities)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s cannot be used: %w", path, err)
	}
	return verified, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// Snapshot returns etcd's snapshot, from its beginning.
func (f *File) Snapshot() (io.Reader, error) {
	archive, err := f.rewind()
	if err != nil {
		return nil, err
	}
	for {
		if header, err := archive.Next(); err != nil || header.Name == snapshotEntry {
			return archive, err
		}
	}
}

func verify(file *os.File, identities []age.Identity) (*File, error) {
	f := &File{file: file, identities: identities}
	err := f.load()
	if _, newer := errors.AsType[*NewerError](err); err == nil || newer || errors.Is(err, ErrEncrypted) || errors.Is(err, ErrWrongKey) {
		return f, err
	}
	return nil, fmt.Errorf("%w (%w)", ErrDamaged, err)
}

func (f *File) load() error {
	archive, err := f.rewind()
	if err != nil {
		return err
	}
	// The version comes first, because a newer format may differ in all the rest.
	manifestJSON, err := archive.small(manifestEntry)
	if err != nil {
		return err
	}
	var version struct {
		Format int `json:"format"`
	}
	if json.Unmarshal(manifestJSON, &version) == nil && version.Format > format {
		return &NewerError{Format: version.Format}
	}
	secretsJSON, err := archive.small(secretsEntry)
	if err != nil {
		return err
	}
	if err := archive.entry(snapshotEntry, checkSnapshot); err != nil {
		return err
	}
	computed := archive.checksums.String()
	if stored, err := archive.small(checksumsEntry); err != nil {
		return err
	} else if string(stored) != computed {
		return errors.New("its checksums do not match")
	}
	// gzip and age check their last bytes only when those are read.
	if _, err := io.Copy(io.Discard, archive.stream); err != nil {
		return err
	}

	f.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(computed)))
	if json.Unmarshal(manifestJSON, &f.Contents) != nil || f.Cluster == nil || json.Unmarshal(secretsJSON, &f.Secrets) != nil {
		return errors.New("its Cluster or Secrets cannot be read")
	}
	return nil
}

// archiveReader is one pass over a backup.
type archiveReader struct {
	*tar.Reader

	stream io.Reader
	// checksums are those of the entries read so far.
	checksums strings.Builder
}

func (f *File) rewind() (*archiveReader, error) {
	plain, err := decrypt(io.NewSectionReader(f.file, 0, math.MaxInt64), f.identities)
	if err != nil {
		return nil, err
	}
	stream, err := gzip.NewReader(plain)
	if err != nil {
		return nil, err
	}
	return &archiveReader{Reader: tar.NewReader(stream), stream: stream}, nil
}

// entry hands read the next entry, which must have this name.
func (a *archiveReader) entry(name string, read func(content io.Reader, size int64) error) error {
	header, err := a.Next()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if header.Name != name {
		return fmt.Errorf("%s is missing", name)
	}
	hash := sha256.New()
	if err := read(io.TeeReader(a, hash), header.Size); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	a.checksums.WriteString(checksumLine(hash.Sum(nil), name))
	return nil
}

func (a *archiveReader) small(name string) (data []byte, err error) {
	err = a.entry(name, func(content io.Reader, size int64) error {
		if size > maxSmallEntry {
			return errors.New("it is too large")
		}
		data, err = io.ReadAll(content)
		return err
	})
	return data, err
}
