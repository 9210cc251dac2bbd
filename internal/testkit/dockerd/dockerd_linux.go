// Package dockerd gives tests a Docker engine of their own, in their network namespace.
package dockerd

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/nftables"
	"github.com/moby/moby/client"
	"k8s.io/apimachinery/pkg/util/wait"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/driver/local/cgroup"
	"slipway.dev/slipway/internal/testkit"
)

const (
	programsVar = "SLIPWAY_TEST_DOCKERD"
	// Group is the ID of the group that may open the engine's socket.
	Group = 65533
)

// Fetch unpacks Debian's engine into the user's cache, and installs nothing. It may need
// the network, so call it from the prepare argument of testkit.RunIsolated.
func Fetch() error {
	// That release's runc needs a newer C library than this computer may have.
	for _, program := range []string{"runc", "iptables"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; `make test-deps` installs it", err)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	dir := filepath.Join(cache, "slipway-test-dockerd")
	root := filepath.Join(dir, "root")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Setenv(programsVar, root)); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(root); err == nil {
		return nil
	}
	work, err := os.MkdirTemp(dir, "work")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	draft := filepath.Join(work, "root")
	if _, err := bundle.ExtractPackages(context.Background(), bundle.OptionsFromEnv(), []string{"docker.io", "catatonit"}, draft, work); err != nil {
		return fmt.Errorf("fetch dockerd: %w", err)
	}
	// The rest of the tree must not hide this computer's own programs.
	if err := os.Mkdir(filepath.Join(draft, "engine"), 0o755); err != nil {
		return err
	}
	for _, program := range []string{"sbin/dockerd", "sbin/docker-proxy", "bin/containerd", "bin/containerd-shim-runc-v2", "bin/catatonit"} {
		if err := os.Link(filepath.Join(draft, "usr", program), filepath.Join(draft, "engine", filepath.Base(program))); err != nil {
			return err
		}
	}
	return os.Rename(draft, root)
}

// Engine is a running dockerd.
type Engine struct {
	*client.Client

	// Host is its DOCKER_HOST.
	Host string

	dir          string
	cmd          *exec.Cmd
	exited       chan struct{}
	cgroup       cgroup.Group
	tablesBefore []*nftables.Table
}

// launch runs in namespaces of its own, whose end takes every container and mount with it. It hides
// the sockets of any other engine, and the folder and the sysctls that this one would write.
const launch = `
mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /opt
for limit in /proc/sys/kernel/keys/root_max*; do
	cat "$limit" >"/run/${limit##*/}"
	mount --bind "/run/${limit##*/}" "$limit"
done
exec catatonit -- "$@"`

// Start starts an empty engine, which goes with all that it has made when the test ends.
func Start(t testing.TB, wrapper ...string) *Engine {
	t.Helper()
	engine, err := Launch(t.Context(), wrapper...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(engine.endOfLog())
		}
		if err := engine.Stop(); err != nil {
			t.Fatal(err)
		}
	})
	return engine
}

// Launch starts an empty engine, and returns once it answers. A wrapper is a command that ends by running dockerd's, which follows it.
func Launch(ctx context.Context, wrapper ...string) (*Engine, error) {
	// A socket's path must be short, and this one open to other users.
	dir, err := os.MkdirTemp("", "dockerd")
	if err != nil {
		return nil, err
	}
	e := &Engine{Host: "unix://" + filepath.Join(dir, "docker.sock"), dir: dir, exited: make(chan struct{})}
	if err := e.start(wrapper); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := e.connect(ctx); err != nil {
		err = fmt.Errorf("start dockerd: %w\n%s", err, e.endOfLog())
		return nil, errors.Join(err, e.Stop())
	}
	return e, nil
}

func (e *Engine) start(wrapper []string) error {
	if err := errors.Join(os.Chmod(e.dir, 0o755), os.WriteFile(filepath.Join(e.dir, "daemon.json"), []byte("{}"), 0o600)); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(e.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cgroups, err := cgroup.Discover()
	if err != nil {
		return err
	}
	if e.tablesBefore, err = new(nftables.Conn).ListTables(); err != nil {
		return err
	}
	parent := "test-dockerd-" + rand.Text()
	e.cgroup = cgroups.Top().Child(parent)
	e.cmd = exec.Command("sh", slices.Concat([]string{"-ec", launch, "sh"}, wrapper, []string{
		"dockerd", "--host=" + e.Host, "--group=" + strconv.Itoa(Group), "--config-file=" + filepath.Join(e.dir, "daemon.json"),
		"--data-root=" + filepath.Join(e.dir, "data"), "--bridge=none", "--cgroup-parent=/" + parent, "--exec-opt=native.cgroupdriver=cgroupfs",
	})...)
	e.cmd.Env = []string{"PATH=" + filepath.Join(os.Getenv(programsVar), "engine") + ":" + os.Getenv("PATH")}
	e.cmd.Stdout, e.cmd.Stderr = log, log
	e.cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS,
		Setpgid: true, // After Ctrl-C, its owner may still need it.
	}
	err = testkit.StartTied(e.cmd)
	go func() {
		defer close(e.exited)
		_ = e.cmd.Wait() // It ends by being killed, or has not started.
	}()
	return err
}

func (e *Engine) connect(ctx context.Context) (err error) {
	if e.Client, err = client.New(client.WithHost(e.Host)); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		if e.hasEnded() {
			return false, errors.New("it has ended")
		}
		_, err := e.Ping(ctx, client.PingOptions{})
		return err == nil, nil
	})
}

func (e *Engine) hasEnded() bool {
	select {
	case <-e.exited:
		return true
	default:
		return false
	}
}

func (e *Engine) endOfLog() string {
	text, _ := os.ReadFile(filepath.Join(e.dir, "log"))
	return fmt.Sprintf("The end of dockerd's log:\n%s", text[max(0, len(text)-4000):])
}

// Thaw resumes whatever is frozen in the engine's containers.
func (e *Engine) Thaw() { e.cgroup.Thaw() }

// Stop ends the engine, and removes all that it has made.
func (e *Engine) Stop() error {
	_ = e.cmd.Process.Kill() // It may have ended already.
	// Its PID namespace cannot end while a process in it is frozen.
	_ = wait.PollUntilContextCancel(context.Background(), 100*time.Millisecond, true, func(context.Context) (bool, error) {
		e.Thaw()
		return e.hasEnded(), nil
	})
	return errors.Join(e.cgroup.Destroy(context.Background()), removeTablesBut(e.tablesBefore), os.RemoveAll(e.dir))
}

func removeTablesBut(kept []*nftables.Table) error {
	conn := &nftables.Conn{}
	tables, err := conn.ListTables()
	for _, table := range tables {
		if !slices.ContainsFunc(kept, func(k *nftables.Table) bool { return k.Name == table.Name && k.Family == table.Family }) {
			conn.DelTable(table)
		}
	}
	return errors.Join(err, conn.Flush())
}

// Inventory lists the engine's containers, volumes and networks.
func (e *Engine) Inventory(t testing.TB) (all []string) {
	t.Helper()
	ctx := context.Background() // A test's own has ended when it cleans up.
	containers, containersErr := e.ContainerList(ctx, client.ContainerListOptions{All: true})
	volumes, volumesErr := e.VolumeList(ctx, client.VolumeListOptions{})
	networks, networksErr := e.NetworkList(ctx, client.NetworkListOptions{})
	if err := errors.Join(containersErr, volumesErr, networksErr); err != nil {
		t.Fatal(err)
	}
	for _, c := range containers.Items {
		all = append(all, "container "+c.Names[0])
	}
	for _, v := range volumes.Items {
		all = append(all, "volume "+v.Name)
	}
	for _, n := range networks.Items {
		all = append(all, "network "+n.Name)
	}
	slices.Sort(all)
	return all
}
