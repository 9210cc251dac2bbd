// Package buildid tells one build of Slipway's binary from every other.
package buildid

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
)

// At identifies the binary at a path.
func At(path string) (string, error) {
	binary, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("open Slipway's own binary: %w", err)
	}
	defer binary.Close()
	return Of(binary)
}

// Of identifies a binary. Go's build ID ends in a hash of the content, and
// spares reading the rest; a build that leaves it out is hashed whole.
func Of(binary *os.File) (string, error) {
	id, err := digest(cmp.Or(goBuildID(binary), io.Reader(binary)))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", binary.Name(), err)
	}
	return id, nil
}

// Running identifies this process's binary, unless that would take reading all of it.
func Running() (id string, ok bool) {
	binary, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", false
	}
	defer binary.Close()
	note := goBuildID(binary)
	if note == nil {
		return "", false
	}
	id, err = digest(note)
	return id, err == nil
}

// goBuildID returns nil for a binary that has none.
func goBuildID(binary *os.File) io.Reader {
	const realBuildID = 80 // Four hashes of 20 characters; a placeholder such as "redacted" is shorter.
	if file, err := elf.NewFile(binary); err == nil {
		if note := file.Section(".note.go.buildid"); note != nil && note.Size > realBuildID {
			return note.Open()
		}
	}
	return nil
}

func digest(identity io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, identity)
	return fmt.Sprintf("%x", hash.Sum(nil)[:12]), err
}
