package boot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
	"k8s.io/utils/cpuset"

	"slipway.dev/slipway/internal/bootdata"
)

// writeFile carries out one entry of write_files, with cloud-init's defaults.
func writeFile(file bootdata.File) error {
	content, err := file.Bytes()
	if err != nil {
		return err
	}
	mode, err := strconv.ParseUint(cmp.Or(file.Permissions, "0644"), 8, 12)
	if err != nil {
		return fmt.Errorf("the permissions %q are not an octal mode such as 0640", file.Permissions)
	}
	uid, gid, err := lookUpOwner(file.Owner)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
		return err
	}
	how := os.O_TRUNC
	if file.Append {
		how = os.O_APPEND
	}
	out, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|how, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(content)
	return errors.Join(err, out.Chown(uid, gid), unix.Chmod(file.Path, uint32(mode)), out.Close())
}

func lookUpOwner(owner string) (uid, gid int, err error) {
	userName, groupName, _ := strings.Cut(owner, ":")
	if uid, err = strconv.Atoi(userName); err != nil && cmp.Or(userName, "root") != "root" {
		found, err := user.Lookup(userName)
		if err != nil {
			return 0, 0, err
		}
		uid, _ = strconv.Atoi(found.Uid)
	}
	if gid, err = strconv.Atoi(groupName); err != nil && cmp.Or(groupName, "root") != "root" {
		found, err := user.LookupGroup(groupName)
		if err != nil {
			return 0, 0, err
		}
		gid, _ = strconv.Atoi(found.Gid)
	}
	return uid, gid, nil
}

func readSettings() (bootdata.Settings, error) {
	var settings bootdata.Settings
	data, err := os.ReadFile(bootdata.SettingsPath)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		return settings, fmt.Errorf("read %s: %w", bootdata.SettingsPath, err)
	}
	for _, service := range settings.Services {
		if len(service.Command) == 0 || !filepath.IsLocal(service.Name) {
			return settings, fmt.Errorf("the service %q in %s needs a plain name and a command", service.Name, bootdata.SettingsPath)
		}
	}
	return settings, nil
}

func trustAuthorities() error {
	const path = "/etc/ssl/certs/ca-certificates.crt"
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	bundle, err := withAuthorities(old, os.DirFS(bootdata.TrustedCADir))
	if err != nil || string(bundle) == string(old) {
		return err
	}
	return writeFile(bootdata.File{Path: path, Content: string(bundle)})
}

func configureContainerd() error {
	config, err := containerdConfig(os.DirFS(bootdata.ContainerdPatchDir))
	if err != nil {
		return err
	}
	// Both watch their folder, and complain while it is missing.
	for _, dir := range []string{"/etc/cni/net.d", "/etc/kubernetes/manifests"} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	return writeFile(bootdata.NewFile("/etc/containerd/config.toml", config))
}

// hostSize measures what kubelet will report as the Node's capacity.
func hostSize() (Size, error) {
	online, err := os.ReadFile("/sys/devices/system/cpu/online")
	if err != nil {
		return Size{}, err
	}
	cpus, err := cpuset.Parse(strings.TrimSpace(string(online)))
	if err != nil {
		return Size{}, err
	}
	var system unix.Sysinfo_t
	var disk unix.Statfs_t
	if err := errors.Join(unix.Sysinfo(&system), unix.Statfs("/var", &disk)); err != nil {
		return Size{}, err
	}
	return Size{
		CPUs:   int64(cpus.Size()),
		Memory: int64(system.Totalram) * int64(system.Unit),
		Disk:   int64(disk.Blocks) * disk.Frsize,
	}, nil
}

func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// trimLog moves the end of an overgrown log to PATH.1. The log is truncated and
// not renamed, because its writer holds it open and appends.
func trimLog(path string, limit int64) error {
	if info, err := os.Stat(path); err != nil || info.Size() <= limit {
		return err
	}
	log, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := log.Seek(-limit, io.SeekEnd); err != nil {
		return err
	}
	end, err := io.ReadAll(io.LimitReader(log, 2*limit))
	if err != nil {
		return err
	}
	return errors.Join(log.Truncate(0), os.WriteFile(path+".1", end, 0o600))
}
