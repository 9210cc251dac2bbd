package bundle

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"strings"
)

// picker picks files from the root file system for a layer, with all that they
// need: the folders and links on the way, and the loader and libraries.
type picker struct {
	root  rootFS
	files fileSet
}

// pickFiles returns the files that match the patterns and what they need, less
// what the layer below already holds.
func pickFiles(root rootFS, below fileSet, patterns ...string) (fileSet, error) {
	p := picker{root, fileSet{}}
	maps.Copy(p.files, below)
	for _, pattern := range patterns {
		if err := p.pickAll(pattern); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(p.files, func(name string, f layerFile) bool {
		_, isBelow := below[name]
		return isBelow && f.Type != typeDir
	})
	return p.files, nil
}

func (p picker) pickAll(pattern string) error {
	names, err := p.root.glob(pattern)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("the root file system has no /%s", pattern)
	}
	for _, name := range names {
		if err := p.pick(name); err != nil {
			return err
		}
	}
	return nil
}

func (p picker) pick(name string) error {
	// Stat fails on a loop of links, which would never end below.
	if _, err := os.Stat(p.root.path(name)); err != nil {
		return err
	}
	current := ""
	parts := strings.Split(name, "/")
	for i, part := range parts {
		current = path.Join(current, part)
		source := p.root.path(current)
		info, err := os.Lstat(source)
		if err != nil {
			return err
		}
		e, err := newEntry(current, source, info)
		if err != nil {
			return err
		}
		_, seen := p.files[current]
		p.files.add(e, source)
		switch {
		case e.Type == typeLink:
			return p.pick(path.Join(path.Dir(current), e.Target, path.Join(parts[i+1:]...)))
		case e.Type == typeFile && !seen:
			needs, err := elfNeeds(source)
			for _, pattern := range needs {
				err = errors.Join(err, p.pickAll(pattern))
			}
			return err
		}
	}
	return nil
}

// library returns the pattern that finds a shared library on any architecture.
func library(name string) string { return "usr/lib/*-linux-*/" + name }

// elfNeeds returns patterns for a program's loader and libraries. A file that is not ELF needs nothing.
func elfNeeds(file string) ([]string, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	magic := make([]byte, len(elf.ELFMAG))
	if n, _ := f.ReadAt(magic, 0); string(magic[:n]) != elf.ELFMAG {
		return nil, nil
	}
	program, err := elf.NewFile(f)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	needs, err := program.ImportedLibraries()
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	for i, name := range needs {
		needs[i] = library(name)
	}
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, err := io.ReadAll(segment.Open())
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", file, err)
			}
			needs = append(needs, strings.Trim(string(loader), "/\x00"))
		}
	}
	return needs, nil
}
