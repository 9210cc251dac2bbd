package bundle

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The helpers here set modes outright, so that the umask has no say in a bundle's ID.

func makeDir(path string, mode fs.FileMode) error {
	if err := os.MkdirAll(path, mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// writeFile returns the SHA-256 of what it wrote.
func writeFile(ctx context.Context, path string, mode fs.FileMode, content io.Reader) (string, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return "", err
	}
	sum, err := copyAndHash(ctx, f, content)
	return sum, errors.Join(err, f.Chmod(mode), f.Close())
}

func writeText(path string, text []byte) error {
	_, err := writeFile(context.Background(), path, 0o644, bytes.NewReader(text))
	return err
}

// copyFileTo returns the SHA-256 of what it copied.
func copyFileTo(ctx context.Context, w io.Writer, path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return copyAndHash(ctx, w, f)
}

func copyAndHash(ctx context.Context, w io.Writer, r io.Reader) (string, error) {
	h := sha256.New()
	_, err := io.Copy(io.MultiWriter(w, h), cancellable{ctx, r})
	return hex.EncodeToString(h.Sum(nil)), err
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// create makes a folder or a link under dir. A regular file is left to the caller.
func (e entry) create(dir string) error {
	path := filepath.Join(dir, e.Path)
	if e.Type == typeLink {
		return os.Symlink(e.Target, path)
	}
	return makeDir(path, e.fileMode())
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
