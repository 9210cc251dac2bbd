package testkit

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Go runs the go command in a folder, or with none in the working one, and returns its output.
// env adds variables. Cgo is off, since what it builds may have to run with no C library.
func Go(dir string, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, slices.Concat(os.Environ(), []string{"CGO_ENABLED=0"}, env), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

// ModuleRoot returns the folder of the module that the working directory is in.
func ModuleRoot() (string, error) {
	goMod, err := Go("", nil, "env", "GOMOD")
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return filepath.Dir(goMod), nil
}
