package certs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// RestartAnnotation carries a restart's token on each static pod that it restarted.
const RestartAnnotation = "slipway.dev/restart"

// Components are the static pods that read certificates.
func Components() []string {
	return []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
}

// restartComponents changes the manifests, which has kubelet start new pods with no back-off.
func restartComponents(root, token string) error {
	for _, name := range Components() {
		path := filepath.Join(root, "etc/kubernetes/manifests", name+".yaml")
		manifest, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var pod corev1.Pod
		if err := errors.Join(err, yaml.Unmarshal(manifest, &pod)); err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, RestartAnnotation, token)
		if manifest, err = yaml.Marshal(pod); err != nil {
			return err
		}
		if err := renameio.WriteFile(path, manifest, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// restartKubelet stops the kubelet that init runs, and not one in a pod. Init starts it again.
func restartKubelet() error {
	files, _ := filepath.Glob("/proc/[0-9]*/status") // The pattern is sound.
	for _, file := range files {
		status, _ := os.ReadFile(file) // The process may have ended.
		if bytes.HasPrefix(status, []byte("Name:\tkubelet\n")) && bytes.Contains(status, []byte("\nPPid:\t1\n")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			if err := syscall.Kill(pid, syscall.SIGTERM); !errors.Is(err, syscall.ESRCH) {
				return err
			}
		}
	}
	return nil
}
