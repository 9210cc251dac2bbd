package bundle

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// sealedAt is the modification time of every file in a bundle and its images.
// Any write moves it, which tells which files to hash again.
func sealedAt() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

type fileType string

const (
	typeFile    fileType = "file"
	typeDir     fileType = "dir"
	typeLink    fileType = "link"
	typeSpecial fileType = "special"
)

// entry is one file, folder or symbolic link.
type entry struct {
	Path string   `json:"path"`
	Type fileType `json:"type"`
	// Mode holds the twelve permission bits of chmod(2).
	Mode   uint32 `json:"mode,omitempty"`
	Size   int64  `json:"size,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
	Target string `json:"target,omitempty"`
}

// inventory lists a bundle's content, each folder before what it holds.
type inventory []entry

const (
	stickyBit = 0o1000
	setgidBit = 0o2000
	setuidBit = 0o4000
)

// newEntry describes the file at hostPath, all but its checksum.
func newEntry(name, hostPath string, info fs.FileInfo) (e entry, err error) {
	mode := info.Mode()
	e = entry{Path: name, Type: typeSpecial, Mode: uint32(mode.Perm())}
	if mode&fs.ModeSticky != 0 {
		e.Mode |= stickyBit
	}
	switch mode.Type() {
	case 0:
		e.Type, e.Size = typeFile, info.Size()
		if mode&fs.ModeSetuid != 0 {
			e.Mode |= setuidBit
		}
		if mode&fs.ModeSetgid != 0 {
			e.Mode |= setgidBit
		}
	case fs.ModeDir:
		e.Type = typeDir
	case fs.ModeSymlink:
		e.Type, e.Mode = typeLink, 0
		e.Target, err = os.Readlink(hostPath)
	}
	return e, err
}

func (e entry) fileMode() fs.FileMode {
	mode := fs.FileMode(e.Mode).Perm()
	if e.Mode&stickyBit != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

// scan lists the content of a bundle's folder. It takes a checksum from trusted
// where the file's size and time show no change, and computes the others.
func scan(ctx context.Context, dir string, trusted inventory) (inventory, error) {
	known := trusted.byPath()
	files := make(inventory, 0, len(trusted))
	err := filepath.WalkDir(dir, func(hostPath string, d fs.DirEntry, err error) error {
		if err != nil || hostPath == dir {
			return err
		}
		name := filepath.ToSlash(hostPath[len(dir)+1:])
		if name == manifestName || name == inventoryName {
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		e, err := newEntry(name, hostPath, info)
		if err != nil {
			return err
		}
		if old, ok := known[name]; ok && old.Size == e.Size && info.ModTime().Equal(sealedAt()) {
			e.SHA256 = old.SHA256
		} else if e.Type == typeFile {
			e.SHA256, err = copyFileTo(ctx, io.Discard, hostPath)
		}
		files = append(files, e)
		return err
	})
	return files, err
}

func (files inventory) byPath() map[string]entry {
	index := make(map[string]entry, len(files))
	for _, e := range files {
		index[e.Path] = e
	}
	return index
}

func (files inventory) size() (total int64) {
	for _, e := range files {
		total += e.Size
	}
	return total
}

// compare reports the first way in which found differs from files.
func (files inventory) compare(found inventory) error {
	unlisted := found.byPath()
	for _, want := range files {
		got, ok := unlisted[want.Path]
		if !ok {
			return damage("%s is missing", want.Path)
		}
		if got != want {
			return damage("%s has changed", want.Path)
		}
		delete(unlisted, want.Path)
	}
	for _, e := range found {
		if _, ok := unlisted[e.Path]; ok {
			return damage("%s does not belong in it", e.Path)
		}
	}
	return nil
}

// validate makes sure that creating the entries in order writes nothing outside
// the bundle, leaves no link that leads out of it, and grants no privilege.
func (files inventory) validate() error {
	types := map[string]fileType{".": typeDir, manifestName: typeFile, inventoryName: typeFile}
	for _, e := range files {
		var problem string
		switch {
		case !fs.ValidPath(e.Path):
			problem = "is not a plain path inside the bundle"
		case types[e.Path] != "":
			problem = "is listed twice"
		case types[path.Dir(e.Path)] != typeDir:
			problem = "is not in a folder of the bundle"
		case e.Type != typeFile && e.Type != typeDir && e.Type != typeLink:
			problem = "is not a file, a folder or a link"
		case e.Mode&^(stickyBit|0o777) != 0:
			problem = "is setuid or setgid"
		case e.Type == typeLink && !linkStaysInside(e.Path, e.Target):
			problem = "is a link that leads outside the root file system"
		}
		if problem != "" {
			return fmt.Errorf("%q %s", e.Path, problem)
		}
		types[e.Path] = e.Type
	}
	return nil
}

// linkStaysInside can judge by the text: a clean target has ".." only at its
// start, where it climbs real folders, and any link after that is checked too.
func linkStaysInside(name, target string) bool {
	inside := func(p string) bool { return strings.HasPrefix(p+"/", rootFSDir+"/") }
	if path.IsAbs(target) || path.Clean(target) != target || !inside(path.Dir(name)) {
		return false
	}
	return fs.ValidPath(path.Join(".", strings.TrimPrefix(path.Dir(name), rootFSDir), target))
}
