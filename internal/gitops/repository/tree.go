package repository

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// read takes a folder's files from the base commit.
func (c *checkout) read(folder string) error {
	tree, err := c.base.Tree()
	if folder = path.Clean(folder); err == nil && folder != "." {
		tree, err = tree.Tree(folder)
	}
	// Writing will tell of a path that leads through a file.
	if errors.Is(err, object.ErrDirectoryNotFound) || errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return tree.Files().ForEach(func(file *object.File) error {
		content, err := file.Contents()
		c.files[file.Name] = []byte(content)
		return err
	})
}

// commit stores a commit in which the folder has these files, and all else is as in the base.
func (c *checkout) commit(folder string, files map[string][]byte, message string) (none plumbing.Hash, err error) {
	author := object.Signature{Name: "Slipway", Email: "slipway@localhost", When: time.Now()}
	if settings, err := config.LoadConfig(config.GlobalScope); err == nil && settings.User.Name != "" && settings.User.Email != "" {
		author.Name, author.Email = settings.User.Name, settings.User.Email
	}
	commit := &object.Commit{Author: author, Committer: author, Message: message + "\n"}
	if c.base != nil {
		commit.TreeHash, commit.ParentHashes = c.base.TreeHash, []plumbing.Hash{c.base.Hash}
	}
	either := maps.Clone(c.files)
	maps.Copy(either, files)
	for name := range either {
		content, stays := files[name]
		if old, was := c.files[name]; was && stays && bytes.Equal(old, content) {
			continue
		}
		var blob plumbing.Hash
		if stays {
			if blob, err = c.storeBlob(content); err != nil {
				return none, err
			}
		}
		if commit.TreeHash, err = c.put(commit.TreeHash, strings.Split(path.Join(folder, name), "/"), blob); err != nil {
			return none, fmt.Errorf("write %s: %w", path.Join(folder, name), err)
		}
	}
	if commit.TreeHash.IsZero() {
		if commit.TreeHash, err = c.storeObject(&object.Tree{}); err != nil {
			return none, err
		}
	}
	return c.storeObject(commit)
}

// put returns a tree in which the path leads to the blob. A zero hash stands for nothing, and for an empty tree.
func (c *checkout) put(treeHash plumbing.Hash, steps []string, blob plumbing.Hash) (none plumbing.Hash, err error) {
	var entries []object.TreeEntry
	if !treeHash.IsZero() {
		tree, err := object.GetTree(c.store, treeHash)
		if err != nil {
			return none, err
		}
		entries = tree.Entries
	}
	entry := object.TreeEntry{Name: steps[0], Mode: filemode.Dir}
	if len(steps) == 1 {
		entry.Mode = filemode.Regular
	}
	if i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == entry.Name }); i >= 0 {
		if entries[i].Mode != entry.Mode && (len(steps) > 1 || !blob.IsZero() && entries[i].Mode != filemode.Executable) {
			return none, fmt.Errorf("%s is in the way: a link, a submodule, or a file or folder where the other must be; choose another path", entry.Name)
		}
		entry = entries[i]
		entries = slices.Delete(entries, i, i+1)
	}
	if len(steps) == 1 {
		entry.Hash = blob
	} else if entry.Hash, err = c.put(entry.Hash, steps[1:], blob); err != nil {
		return none, err
	}
	if !entry.Hash.IsZero() {
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return none, nil
	}
	sort.Sort(object.TreeEntrySorter(entries))
	return c.storeObject(&object.Tree{Entries: entries})
}

func (c *checkout) storeBlob(content []byte) (plumbing.Hash, error) {
	blob := &plumbing.MemoryObject{}
	blob.SetType(plumbing.BlobObject)
	_, _ = blob.Write(content) // It is memory.
	return c.store.SetEncodedObject(blob)
}

func (c *checkout) storeObject(o object.Object) (plumbing.Hash, error) {
	encoded := c.store.NewEncodedObject()
	if err := o.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return c.store.SetEncodedObject(encoded)
}
