package render_test

import (
	"bytes"
	"encoding/base64"
	"net/netip"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
)

var endpoint = netip.MustParseAddrPort("192.0.2.1:6443")

// A CHANGED GOLDEN FILE MEANS REPLACED MACHINES: whoever upgrades Slipway would
// lose theirs, with their local volumes, to an apply of an unchanged spec. Do not
// update these files for a released render.Version. Put the change behind a new
// field or a new Version, or add it at boot, as the machine controller does.
func TestRenderingNeverChanges(t *testing.T) {
	for name, cluster := range map[string]*v1alpha1.Cluster{
		"minimal": specs.Pinned(t, `kubernetesVersion: "1.34"`),
		"etcd":    specs.Pinned(t, `{kubernetesVersion: "1.34", etcd: {count: 3, machine: {cpus: 1}}}`),
		"full":    fullCluster(t),
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Golden(t, "testdata/v"+render.Version+"/"+name+".yaml", readable(t, cluster))
		})
	}
}

func fullCluster(t *testing.T) *v1alpha1.Cluster {
	t.Helper()
	return specs.Pinned(t, string(must.Get(os.ReadFile("testdata/full.spec.yaml"))(t)))
}

func rendered(t *testing.T, cluster *v1alpha1.Cluster) *render.Objects {
	t.Helper()
	return must.Get(render.Cluster(cluster, cluster.Spec.KubernetesVersion))(t)
}

// readable returns all that is rendered for the management plane, with Secrets decoded.
func readable(t *testing.T, cluster *v1alpha1.Cluster) []byte {
	t.Helper()
	objects := rendered(t, cluster)
	all := []client.Object{render.Infrastructure(cluster), render.CAPICluster(cluster, endpoint, false), objects.ControlPlane.KubeadmControlPlane}
	if objects.Etcd != nil {
		all = append(all, objects.Etcd)
	}
	for _, workers := range objects.Workers {
		all = append(all, workers.Deployment, workers.Bootstrap)
	}
	for _, group := range objects.Groups() {
		all = append(all, group.Template, decoded(t, group.Files))
		if group.HealthCheck != nil {
			all = append(all, group.HealthCheck)
		}
	}
	if auth := must.Get(render.RegistryAuth(cluster, login("user", "password")))(t); auth != nil {
		all = append(all, decoded(t, auth))
	}
	var documents [][]byte
	for _, object := range all {
		documents = append(documents, must.Get(yaml.Marshal(object))(t))
	}
	return bytes.Join(documents, []byte("---\n"))
}

func login(username, password string) map[string]*corev1.Secret {
	return map[string]*corev1.Secret{"login": {Data: map[string][]byte{"username": []byte(username), "password": []byte(password)}}}
}

func decoded(t *testing.T, secret *corev1.Secret) *corev1.Secret {
	t.Helper()
	plain := secret.DeepCopy()
	plain.Data, plain.StringData = nil, map[string]string{}
	for key, value := range secret.Data {
		plain.StringData[key] = string(must.Get(base64.StdEncoding.DecodeString(string(value)))(t))
	}
	return plain
}

// controlPlaneFile returns what a control-plane machine finds at a path.
func controlPlaneFile(t *testing.T, objects *render.Objects, path string) string {
	t.Helper()
	for _, file := range objects.ControlPlane.KubeadmControlPlane.Spec.KubeadmConfigSpec.Files {
		if file.Path == path && file.Encoding == bootstrapv1.Base64 {
			return decoded(t, objects.ControlPlane.Files).StringData[file.ContentFrom.Secret.Key]
		}
	}
	t.Fatalf("no file %s is rendered", path)
	return ""
}
