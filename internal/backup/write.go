package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"filippo.io/age"
)

const draftSuffix = ".partial"

// CheckFree says why a backup cannot be written at path, if it cannot.
func CheckFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and a backup overwrites nothing; name another file, or remove it", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s to write the backup in", filepath.Dir(path))
	}
	return nil
}

// Write makes a backup that only its owner can read. The file appears at path
// only once it is on disk and has been read back whole.
func Write(path string, contents Contents, snapshot Snapshot, recipients []age.Recipient) error {
	if err := CheckFree(path); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*"+draftSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()

	buffered := bufio.NewWriterSize(draft, 1<<20)
	sealed, identities, err := encrypt(buffered, recipients)
	if err != nil {
		return fmt.Errorf("encrypt the backup: %w", err)
	}
	if err := writeArchive(sealed, manifest{Format: format, Contents: contents}, snapshot); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := errors.Join(sealed.Close(), buffered.Flush(), draft.Sync()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if _, err := verify(draft, identities); err != nil {
		return fmt.Errorf("the backup did not read back: %w", err)
	}
	return publish(draft.Name(), path)
}

func writeArchive(to io.Writer, head manifest, snapshot Snapshot) error {
	manifestJSON, manifestErr := json.MarshalIndent(head, "", "  ")
	secretsJSON, secretsErr := json.MarshalIndent(head.Secrets, "", "  ")
	// etcd cannot reuse free pages while a snapshot is being read, so speed matters more than size.
	zipped, zipErr := gzip.NewWriterLevel(to, gzip.BestSpeed)
	if err := errors.Join(manifestErr, secretsErr, zipErr); err != nil {
		return err
	}
	archive := tar.NewWriter(zipped)
	var checksums bytes.Buffer
	add := func(name string, size int64, content io.Reader) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: head.Taken}); err != nil {
			return err
		}
		hash := sha256.New()
		if _, err := io.CopyN(io.MultiWriter(archive, hash), content, size); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		checksums.WriteString(checksumLine(hash.Sum(nil), name))
		return nil
	}
	addBytes := func(name string, data []byte) error { return add(name, int64(len(data)), bytes.NewReader(data)) }

	if err := addBytes(manifestEntry, manifestJSON); err != nil {
		return err
	}
	if err := addBytes(secretsEntry, secretsJSON); err != nil {
		return err
	}
	if err := add(snapshotEntry, snapshot.Size, snapshot); err != nil {
		return err
	}
	return errors.Join(addBytes(checksumsEntry, checksums.Bytes()), archive.Close(), zipped.Close())
}

// publish gives the draft its name, unless something has taken that meanwhile.
func publish(draft, path string) error {
	if err := os.Link(draft, path); err != nil {
		// Either it exists, or the file system has no hard links, as on most removable disks.
		if err := CheckFree(path); err != nil {
			return err
		}
		if err := os.Rename(draft, path); err != nil {
			return err
		}
	}
	dir, err := os.Open(filepath.Dir(path))
	if errors.Is(err, fs.ErrPermission) {
		return nil // A drop folder can be written and not read.
	}
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
