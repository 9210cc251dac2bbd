package support_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/support"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/specs"
)

func written(t *testing.T, b *support.Bundle) map[string]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "support.tar.gz")
	if err := b.Write(path); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v: %v", info, err)
	}
	return testkit.Unpack(t, path)
}

func TestTheFirstPageSaysWhatLooksWrong(t *testing.T) {
	cluster := specs.Pinned(t, "workers: [{name: web}]")
	cluster.Status.Phase = "Degraded"
	cluster.Status.Conditions = []metav1.Condition{{Type: "ControlPlaneReady", Status: "True"}, {Type: "Ready", Status: "False", Message: "web-0 is off"}}
	b := &support.Bundle{
		Taken: time.Unix(0, 0), Cluster: cluster, Machines: specs.Machines(t, cluster),
		Journal: &state.Journal{Operation: "apply", Steps: []state.JournalStep{{Name: "machines"}}},
		Pods: []corev1.Pod{{
			ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "coredns"},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
				{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}},
			}},
		}},
	}
	b.Machines[1].Phase = inventory.Stopped
	b.Add("machines/web-0.log", nil, errors.New("it is not running"))
	testkit.Golden(t, "testdata/summary.txt", []byte(written(t, b)["demo-support/SUMMARY.txt"]))
}

func TestNoSecretIsWritten(t *testing.T) {
	const password = `it's "marker" $1`
	cluster := specs.Defaulted(t, `
proxy: {httpProxy: "http://user:marker1@proxy.example.test"}
containerdPatches: ["password = 'marker2'"]
kubeadmPatches: [{target: JoinConfiguration, patch: marker3}]
controlPlane: {apiServer: {extraArgs: {client-secret: marker4, event-ttl: 12345h}}}
addons: [{name: a, manifests: [{kind: Secret, stringData: {a: marker5}}]}]`)
	cluster.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "marker6"}
	b := &support.Bundle{
		Cluster: cluster, Journal: &state.Journal{}, Failure: errors.New(password),
		Secrets: []corev1.Secret{{Data: map[string][]byte{"password": []byte(password)}}},
		Pods:    []corev1.Pod{{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"marker7"}}}}}},
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	b.Add("log", fmt.Appendf(nil, "%s %[1]q %s --token abcdef.marker0123456789 --client-secret=marker4", password, encoded), nil)
	b.AddYAML("object.yaml", map[string]string{"text": ": " + password}, nil)

	files := written(t, b)
	for name, content := range files {
		if strings.Contains(content, "marker") || strings.Contains(content, encoded) {
			t.Errorf("%s holds a secret:\n%s", name, content)
		}
	}
	if !strings.Contains(files["demo-support/cluster.yaml"], "12345h") || !strings.Contains(files["demo-support/log"], "--token abcdef.") {
		t.Errorf("too much is gone: %v", files)
	}
}

func TestAFinishedPodIsNoProblem(t *testing.T) {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "job"}, Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}
	b := &support.Bundle{Cluster: specs.Pinned(t, "{}"), Journal: &state.Journal{}, Pods: []corev1.Pod{pod}}
	if summary := written(t, b)["demo-support/SUMMARY.txt"]; !strings.Contains(summary, "Nothing looks wrong") {
		t.Error(summary)
	}
}
