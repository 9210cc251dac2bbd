//go:build linux

package sim

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/node/etcdmember"
)

// machines is the fake driver, whose machines do what their boot data would.
type machines struct {
	*drivertest.Fake

	t               *testing.T
	plane, workload client.Client
	// endpoint is the workload API server's host:port.
	endpoint string
	// made counts the machines that have booted.
	made atomic.Int32
	// powerOff holds, by name, what ends a machine's work.
	powerOff sync.Map
	// registersLate holds the groups whose machines register their Nodes only as they are destroyed.
	registersLate sync.Map
}

func (m *machines) EnsureNetwork(ctx context.Context, request driver.NetworkRequest) (driver.Network, error) {
	network, err := m.Fake.EnsureNetwork(ctx, request)
	network.Published = m.endpoint
	return network, err
}

func (m *machines) Ensure(ctx context.Context, request driver.Machine) (driver.Instance, error) {
	instance, err := m.Fake.Ensure(ctx, request)
	if err != nil {
		return instance, err
	}
	if _, booted := m.powerOff.LoadOrStore(request.Name, func() {}); booted {
		return instance, nil
	}
	m.made.Add(1)
	if _, late := m.registersLate.Load(request.Spec.Group); late {
		m.powerOff.Store(request.Name, func() { m.report(m.join(m.t.Context(), request)) })
	} else if request.Spec.Group == v1alpha1.EtcdGroup {
		m.report(m.runMember(request, instance))
	} else {
		m.report(m.join(ctx, request))
	}
	return instance, nil
}

func (m *machines) Delete(ctx context.Context, owner driver.Owner, name string) error {
	m.halt(name)
	return m.Fake.Delete(ctx, owner, name)
}

func (m *machines) halt(name string) {
	if powerOff, ok := m.powerOff.LoadAndDelete(name); ok {
		powerOff.(func())()
	}
}

func (m *machines) report(err error) {
	if err != nil && m.t.Context().Err() == nil {
		m.t.Errorf("a simulated machine failed: %v", err)
	}
}

// runMember runs the real member, on the machine's loopback address.
func (m *machines) runMember(request driver.Machine, instance driver.Instance) error {
	config, err := bootdata.Parse(request.BootData)
	if err != nil {
		return err
	}
	root := m.t.TempDir()
	for _, file := range config.WriteFiles {
		content, err := file.Bytes()
		path := filepath.Join(root, file.Path)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		address := instance.Address.String()
		// It also ends with an error when its member is removed.
		_ = etcdmember.Machine{Root: root, Listen: address, Addresses: []string{address}, LogLevel: "fatal"}.Run(ctx)
	})
	m.powerOff.Store(request.Name, func() { cancel(); running.Wait() })
	m.t.Cleanup(func() { m.halt(request.Name) })
	return nil
}

// join does what kubeadm and kubelet would.
func (m *machines) join(ctx context.Context, request driver.Machine) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: request.Name, Labels: map[string]string{}}}
	node.Status.NodeInfo.KubeletVersion = "v" + request.Spec.KubernetesVersion
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
	}
	if request.Spec.Group != v1alpha1.ControlPlaneGroup {
		return m.workload.Create(ctx, node)
	}

	node.Labels["node-role.kubernetes.io/control-plane"] = ""
	// Cluster API would otherwise read this date through a tunnel to the machine.
	config := &bootstrapv1.KubeadmConfig{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: request.Name}}
	before := config.DeepCopy()
	config.Annotations = map[string]string{clusterv1.MachineCertificatesExpiryDateAnnotation: time.Now().AddDate(1, 0, 0).Format(time.RFC3339)}
	errs := []error{m.plane.Patch(ctx, config, client.MergeFrom(before))}
	for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: metav1.NamespaceSystem, Name: component + "-" + node.Name,
				Labels:      map[string]string{"tier": "control-plane", "component": component},
				Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "simulated"},
			},
			Spec: corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: component, Image: component}}},
		}
		errs = append(errs, m.workload.Create(ctx, pod))
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
		errs = append(errs, m.workload.Status().Update(ctx, pod))
	}
	kubeadmConfig := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"},
		Data:       map[string]string{"ClusterConfiguration": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"},
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "default"}}
	return errors.Join(append(errs, m.workload.Create(ctx, node),
		client.IgnoreAlreadyExists(m.workload.Create(ctx, kubeadmConfig)), client.IgnoreAlreadyExists(m.workload.Create(ctx, account)))...)
}
