// Command gendocs writes the JSON Schema and the field reference from the API's
// Go types and their comments. Run it in the module's root.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "gendocs:", err)
		os.Exit(1)
	}
}

func run() error {
	files, err := generate(".")
	if err != nil {
		return err
	}
	for name, data := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

const (
	schemaFile    = "docs/schema/cluster.schema.json"
	referenceFile = "docs/reference.md"
)

// generate returns the files by their paths below the module's root.
func generate(root string) (map[string][]byte, error) {
	api, err := readComments(filepath.Join(root, "api", "v1alpha1"))
	if err != nil {
		return nil, err
	}
	schema, err := api.schema()
	return map[string][]byte{schemaFile: schema, referenceFile: api.reference()}, err
}
