// Package state is Slipway's state folder. Its files are versioned, written
// atomically, and readable only by their owner.
//
//	clusters/NAME/record.json    the cluster and its machines, as last seen
//	clusters/NAME/journal.json   the last workflow's steps
//	clusters/NAME/kubeconfig     the administrator's credentials
//	clusters/NAME/plane/         the embedded management plane's data
//	clusters/NAME/logs/          its logs
//	clusters/NAME/backups/       backups from before its last upgrades
//	clusters/NAME/support.tar.gz what the last command that failed collected
//	clusters/NAME/cluster.yaml   a self-managed cluster's spec with every default, or a cluster's file in git
//	clusters/NAME/keys.json      a self-managed cluster's CAs, for when its API cannot give them
//	clusters/NAME/access.json    the provider's login, and the keys to a cluster's VMs
//	clusters/NAME/id_ecdsa       the SSH key among them, as ssh reads it
//	clusters/NAME/unpushed/      the files of a commit that its repository refused
//	locks/NAME                   held by the command that changes the cluster
//	locks/NAME.plane             held by the process that runs its plane
//	locks/NAME.record            held while its record is rewritten or removed
//	local/                       the local driver's machines
//
// A namesake's folder, and that of a cluster which was made elsewhere, is NAME.SUFFIX.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Home is the path of a state folder.
type Home string

// DefaultHome returns SLIPWAY_HOME, or else the XDG state folder's slipway.
func DefaultHome() (Home, error) {
	dir := os.Getenv("SLIPWAY_HOME")
	if xdg := os.Getenv("XDG_STATE_HOME"); dir == "" && xdg != "" {
		dir = filepath.Join(xdg, "slipway")
	}
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is nowhere to keep state: %w; set SLIPWAY_HOME", err)
		}
		dir = filepath.Join(home, ".local", "state", "slipway")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// LocalDriverDir returns the folder of the local driver.
func (h Home) LocalDriverDir() string { return filepath.Join(string(h), "local") }

// Cluster returns the folder with this key, which need not exist. A key is a
// cluster's name, which is a DNS label, and perhaps a suffix.
func (h Home) Cluster(key string) Folder {
	name, _, _ := strings.Cut(key, ".")
	return Folder{home: h, Name: name, Key: key}
}

// Clusters returns the folder of every cluster, by name.
func (h Home) Clusters() ([]Folder, error) {
	entries, err := os.ReadDir(filepath.Join(string(h), "clusters"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var folders []Folder
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, h.Cluster(entry.Name()))
		}
	}
	return folders, nil
}

// Folder is one cluster's part of the state folder.
type Folder struct {
	home Home
	// Name is the cluster's, and Key the folder's.
	Name, Key string
}

// Dir returns the folder's path.
func (f Folder) Dir() string { return filepath.Join(string(f.home), "clusters", f.Key) }

// LockPath returns the path of the cluster's lock, which lies outside the folder so that it outlasts it.
// Namesakes share one.
func (f Folder) LockPath() string { return filepath.Join(string(f.home), "locks", f.Name) }

// PlaneLockPath returns the path of the lock that whoever runs the embedded plane holds.
func (f Folder) PlaneLockPath() string { return f.ownLockPath(".plane") }

func (f Folder) ownLockPath(suffix string) string {
	return filepath.Join(string(f.home), "locks", f.Key+suffix)
}

// KubeconfigPath returns the path of the administrator's kubeconfig.
func (f Folder) KubeconfigPath() string { return filepath.Join(f.Dir(), "kubeconfig") }

// PlaneDir returns the folder of the embedded management plane.
func (f Folder) PlaneDir() string { return filepath.Join(f.Dir(), "plane") }

// LogDir returns the folder of the management plane's logs.
func (f Folder) LogDir() string { return filepath.Join(f.Dir(), "logs") }

// BackupDir returns the folder of the backups that are taken before upgrades.
func (f Folder) BackupDir() string { return filepath.Join(f.Dir(), "backups") }

// SaveKubeconfig stores the administrator's kubeconfig.
func (f Folder) SaveKubeconfig(data []byte) error { return writeFile(f.KubeconfigPath(), data) }

// SpecPath returns the path of a self-managed cluster's resolved spec, or of the copy of a cluster's file in git.
func (f Folder) SpecPath() string { return filepath.Join(f.Dir(), "cluster.yaml") }

// SaveSpec stores the resolved spec.
func (f Folder) SaveSpec(data []byte) error { return writeFile(f.SpecPath(), data) }

// Remove deletes the folder. Under the record's lock, no update writes the record
// back, and the lock file of an update that was killed goes too.
func (f Folder) Remove() error {
	lock, err := f.lockRecord()
	if err != nil {
		return err
	}
	defer lock.Release()
	return os.RemoveAll(f.Dir())
}

// UnpushedDir holds the files of a commit that its repository has refused.
func (f Folder) UnpushedDir() string { return filepath.Join(f.Dir(), "unpushed") }

// SaveUnpushed replaces them. A name that would lead out of the folder is passed over.
func (f Folder) SaveUnpushed(files map[string][]byte) error {
	err := os.RemoveAll(f.UnpushedDir())
	for name, data := range files {
		if filepath.IsLocal(name) {
			err = errors.Join(err, writeFile(filepath.Join(f.UnpushedDir(), name), data))
		}
	}
	return err
}
