package boot

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"slipway.dev/slipway/internal/testkit"
)

func files(namesAndContents ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndContents, 2) {
		tree[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return tree
}

func TestEnvironment(t *testing.T) {
	for given, want := range map[string]string{
		"A=b=c":                     "A=b=c HOME=/root PATH=" + Path,
		"http_proxy=p NO_PROXY=a,b": "HOME=/root NO_PROXY=a,b,10.0.0.0/24 PATH=" + Path + " http_proxy=p no_proxy=a,b,10.0.0.0/24",
	} {
		if got := strings.Join(environment(strings.Fields(given), netip.MustParsePrefix("10.0.0.0/24")), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestContainerdConfig(t *testing.T) {
	const cri = `[plugins."io.containerd.grpc.v1.cri"`
	config, err := containerdConfig(files(
		"1.toml", cri+".containerd.runtimes.runc.options]\nBinaryName = 'first'\nNoPivotRoot = true",
		"2.toml", cri+".containerd.runtimes.runc.options]\nBinaryName = 'second'",
		"README", "not a patch",
	))
	if err != nil {
		t.Fatal(err)
	}
	testkit.Golden(t, "testdata/containerd.toml", config)
	if _, err := containerdConfig(files("bad.toml", "a = 1\nb = = 2")); err == nil || !strings.Contains(err.Error(), "bad.toml, line 2") {
		t.Errorf("a bad patch gave %v", err)
	}
}

func TestAuthoritiesAreReplacedAtEachBoot(t *testing.T) {
	first, _ := withAuthorities([]byte("PUBLIC\n"), files("a.crt", "OLD"))
	second, _ := withAuthorities(first, files("a.crt", "NEW"))
	third, _ := withAuthorities(second, files())
	if !strings.HasSuffix(string(second), "\nNEW\n") || strings.Contains(string(second), "OLD") || string(third) != "PUBLIC\n" {
		t.Errorf("got %q, then %q", second, third)
	}
}

func TestKubeletFollowsKubeadm(t *testing.T) {
	joining := kubeletFiles{config: "c", flags: "f", bootstrapKubeconfig: "b"}
	joined := kubeletFiles{config: "c", flags: "f", kubeconfig: "k"}
	for name, c := range map[string]struct {
		before, now       kubeletFiles
		complete, restart bool
	}{
		"no flags yet":         {kubeletFiles{config: "c"}, kubeletFiles{config: "c", kubeconfig: "k"}, false, false},
		"the end of a join":    {joining, joined, true, false},
		"the end of an init":   {joined, kubeletFiles{config: "c", flags: "f", kubeconfig: "final"}, true, true},
		"a new configuration":  {joined, kubeletFiles{config: "new", flags: "f", kubeconfig: "k"}, true, true},
		"waiting for approval": {joining, joining, true, false},
	} {
		if c.now.complete() != c.complete || c.now.needRestart(c.before) != c.restart {
			t.Errorf("%s: want complete %t and restart %t", name, c.complete, c.restart)
		}
	}
}

func TestKubeletCommand(t *testing.T) {
	machine := Machine{Address: netip.MustParsePrefix("10.0.0.2/24"), Size: Size{CPUs: 16, Memory: 100}}
	got := kubeletCommand(machine, Size{CPUs: 8, Memory: 1000, Disk: 5000}, "KUBELET_KUBEADM_ARGS=\"--a=1 --b\"\n", []string{"--c=x y"})[4:]
	if want := []string{"--node-ip=10.0.0.2", "--system-reserved=memory=900", "--a=1", "--b", "--c=x y"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCrashingStaticPod(t *testing.T) {
	const etcd, api = "log/pods/kube-system_etcd-cp_1/etcd/", "log/pods/kube-system_kube-apiserver-cp_2/kube-apiserver/"
	for want, tree := range map[string]fstest.MapFS{
		"":             files(etcd+"0.log", "", api+"2.log", "", "log/pods/default_web_3/web/9.log", ""),
		api + "0.log":  files(etcd+"0.log", "", api+"0.log", "2030-01-01T00:00:00Z stderr F Error: unknown flag: --x"),
		api + "3.log":  files(etcd+"0.log", "", api+"3.log", "bad flag"),
		etcd + "2.log": files(etcd+"2.log", "bad disk", etcd+"3.log", "", api+"3.log", "no etcd"),
	} {
		if got := crashingStaticPod(tree); got == nil && want != "" || got != nil && got.log != want {
			t.Errorf("got %+v, want the log %q", got, want)
		}
	}
}

func TestDescribeCommandHidesArguments(t *testing.T) {
	for command, want := range map[string]string{
		"kubeadm join --token x": "command 1 of 2 (kubeadm join)",
		"login secret":           "command 1 of 2 (login)",
		"PASSWORD=secret login":  "command 1 of 2",
	} {
		if got := describeCommand(0, 2, command); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTrimLogKeepsTheEndAndTheWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.log")
	writer, err := openLog(path)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	for _, text := range []string{"0123456789", "ab"} {
		_, _ = writer.WriteString(text)
		if err := trimLog(path, 4); err != nil {
			t.Fatal(err)
		}
	}
	older, _ := os.ReadFile(path + ".1")
	if newer, _ := os.ReadFile(path); string(older) != "6789" || string(newer) != "ab" {
		t.Errorf("got %q and %q", older, newer)
	}
}
