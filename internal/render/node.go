package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/kubeadmpatch"
	"slipway.dev/slipway/internal/spec"
)

const patchDir = "/etc/kubernetes/patches"

// nodeFiles returns the files that any node of the group boots with.
func nodeFiles(cluster *v1alpha1.Cluster, group v1alpha1.NodeGroup, services ...bootdata.Service) (files, error) {
	out := files{}
	out.addJSON(bootdata.SettingsPath, bootdata.Settings{
		KubeletArgs: kubeletArgs(group.Kubelet.ExtraArgs),
		Env:         proxyEnv(cluster),
		Services:    services,
	})
	if group.Machine.CABundle != "" {
		out[bootdata.TrustedCAPath] = []byte(group.Machine.CABundle)
	}
	for i, patch := range cluster.Spec.ContainerdPatches {
		out[fmt.Sprintf("%s/%03d.toml", bootdata.ContainerdPatchDir, i)] = []byte(patch)
	}
	if err := addMirrorFiles(out, cluster.Spec.RegistryMirrors); err != nil {
		return nil, err
	}
	return out, addKubeletPatches(out, cluster, group)
}

func kubeletArgs(extra map[string]string) []string {
	var out []string
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		out = append(out, "--"+name+"="+extra[name])
	}
	return out
}

// kubeletSettings is a merge patch for KubeletConfiguration. The upstream type
// cannot be one: it writes out zero values that would undo kubeadm's settings.
type kubeletSettings struct {
	CgroupDriver                string            `json:"cgroupDriver,omitempty"`
	FailSwapOn                  *bool             `json:"failSwapOn,omitempty"`
	FailCgroupV1                *bool             `json:"failCgroupV1,omitempty"`
	ImageGCHighThresholdPercent int32             `json:"imageGCHighThresholdPercent,omitempty"`
	EvictionHard                map[string]string `json:"evictionHard,omitempty"`
	FeatureGates                map[string]bool   `json:"featureGates,omitempty"`
}

// addKubeletPatches writes Slipway's settings, then the user's, for kubeadm to apply in that order.
func addKubeletPatches(out files, cluster *v1alpha1.Cluster, group v1alpha1.NodeGroup) error {
	path := func(order int, format v1alpha1.PatchType) string {
		return fmt.Sprintf("%s/kubeletconfiguration%03d+%s.json", patchDir, order, format)
	}
	own := kubeletSettings{FeatureGates: cluster.Spec.FeatureGates}
	if spec.MakesContainers(cluster.Spec.Provider.Name()) {
		// The swap, cgroups and disk that kubelet sees are the host's, and not its to judge.
		own.CgroupDriver = "cgroupfs"
		own.FailSwapOn, own.FailCgroupV1 = new(false), new(false)
		own.ImageGCHighThresholdPercent = 100
		own.EvictionHard = map[string]string{"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"}
	}
	out.addJSON(path(0, v1alpha1.PatchMerge), own)
	wanted := patchesFor(cluster, group)
	if config := group.Kubelet.Config; config != nil {
		wanted = slices.Insert(wanted, 0, v1alpha1.KubeadmPatch{
			Target: v1alpha1.PatchKubeletConfiguration, Type: v1alpha1.PatchMerge, Patch: string(config.Raw),
		})
	}
	patches, err := kubeadmpatch.Kubelet(wanted)
	if err != nil {
		return err
	}
	for i, patch := range patches {
		out[path(1+i, patch.Type)] = CanonicalJSON(patch.JSON)
	}
	return nil
}

// proxyEnv returns the proxy variables in both spellings, since programs differ on which they read.
func proxyEnv(cluster *v1alpha1.Cluster) []string {
	proxy, network := cluster.Spec.Proxy, cluster.Spec.Network
	if proxy == nil {
		return nil
	}
	direct := append([]string{"localhost", "127.0.0.1", network.Pods, network.Services, ".svc", "." + network.DNSDomain}, proxy.NoProxy...)
	if host, _ := spec.Endpoint(&cluster.Spec); spec.OnVMs(cluster) {
		direct = append(direct, host)
	}
	var env []string
	for _, variable := range [][2]string{
		{"HTTP_PROXY", proxy.HTTPProxy},
		{"HTTPS_PROXY", proxy.HTTPSProxy},
		{"NO_PROXY", strings.Join(direct, ",")},
	} {
		if name, value := variable[0], variable[1]; value != "" {
			env = append(env, name+"="+value, strings.ToLower(name)+"="+value)
		}
	}
	return env
}
