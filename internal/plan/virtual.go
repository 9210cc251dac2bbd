package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/virtual/fit"
	"slipway.dev/slipway/internal/virtual/objects"
)

// computeVirtual plans a cluster whose machines are pods. It renders both specs as the controller would, and compares what that does.
func computeVirtual(in Input) (*Plan, error) {
	p := &Plan{Cluster: in.New.Name, Changes: []Change{}}
	groups, err := podGroups(in.New)
	if err != nil {
		return nil, err
	}
	var before []objects.Group
	var edited []string
	if in.Old != nil {
		before, _ = podGroups(in.Old) // Of a spec that was never accepted, there are no pods.
		edited = Differences(in.Old, in.New)
	}
	for i, g := range groups {
		path := "spec.controlPlane"
		if i > 0 {
			path = fmt.Sprintf("spec.workers[%d]", i-1)
		}
		j := slices.IndexFunc(before, func(was objects.Group) bool { return was.Name == g.Name })
		p.Changes = append(p.Changes, podChanges(in, g, path, edited, j >= 0 && before[j].Digest() != g.Digest())...)
	}
	isWanted := func(name string) bool {
		return slices.ContainsFunc(groups, func(g objects.Group) bool { return g.Name == name })
	}
	if err := p.finish(in, isWanted); err != nil {
		return nil, err
	}

	// A pod on a claim is replaced without a drain, and keeps its volumes.
	p.BlockingBudgets, p.LostVolumes = in.Workloads.affectedBy(p.Machines(Delete))
	if in.New.Spec.Provider.Virtual.Storage.Type == v1alpha1.StorageEphemeral {
		_, p.LostVolumes = in.Workloads.affectedBy(p.Machines(Replace, Delete))
		if servers := in.Machines.InGroup(v1alpha1.ControlPlaneGroup); groups[0].Count == 1 && len(servers) > 0 && slices.Contains(p.Machines(Replace), servers[0].Name) {
			p.LostVolumes = append(p.LostVolumes, LostVolume{Volume: "etcd, with all the cluster's objects", Machine: servers[0].Name})
		}
	}
	return p, nil
}

func podGroups(cluster *v1alpha1.Cluster) ([]objects.Group, error) {
	versions, err := fit.FinalVersions(cluster)
	if err != nil {
		return nil, err
	}
	// What the host adds is the same for both specs.
	in := objects.Input{Cluster: cluster.DeepCopy(), Versions: versions, Secrets: map[string]*corev1.Secret{}}
	in.Cluster.UID, in.Cluster.Annotations = "", nil
	for _, mirror := range cluster.Spec.RegistryMirrors {
		if ref := mirror.CredentialsRef; ref != nil {
			login := []byte(ref.Name)
			in.Secrets[ref.Name] = &corev1.Secret{Data: map[string][]byte{corev1.BasicAuthUsernameKey: login, corev1.BasicAuthPasswordKey: login}}
		}
	}
	return in.Groups()
}

func podChanges(in Input, g objects.Group, path string, edited []string, differs bool) (changes []Change) {
	perHostNode := !g.IsServers() && objects.IsShared(in.New)
	var relabelled []string
	for _, field := range []string{".labels", ".taints", ".schedulable"} {
		if slices.Contains(edited, path+field) {
			relabelled = append(relabelled, path+field)
		}
	}
	var kept int32
	for _, pod := range in.Machines.InGroup(g.Name) {
		change := Change{Group: g.Name, Machine: pod.Name}
		isWanted := perHostNode || ordinalOf(g, pod.Name) < int(g.Count)
		if isWanted {
			kept++
		}
		switch {
		case !isWanted:
			change.Action, change.Reasons = Delete, []string{path + ".count"}
		case differs:
			change.Action, change.Reasons = Replace, podReasons(in.New, g, path, edited)
		case pod.Outdated && len(edited) == 0:
			change.Action, change.Reasons = Replace, []string{ReasonTemplate}
		case len(relabelled) > 0 && pod.Node != "":
			change.Action, change.Reasons = Update, relabelled
		default:
			continue
		}
		changes = append(changes, change)
	}
	for ; kept < g.Count; kept++ {
		changes = append(changes, Change{Action: Create, Group: g.Name, Reasons: []string{path + ".count"}})
	}
	return changes
}

func ordinalOf(g objects.Group, pod string) (ordinal int) {
	_, _ = fmt.Sscanf(pod, g.Meta.Name+"-%d", &ordinal) // The name is a StatefulSet's.
	return ordinal
}

// podReasons picks the edits that can have changed a group's pods.
func podReasons(cluster *v1alpha1.Cluster, g objects.Group, path string, edited []string) []string {
	shared := objects.IsShared(cluster)
	reasons := slices.DeleteFunc(slices.Clone(edited), func(edit string) bool {
		switch strings.TrimPrefix(edit, path) {
		case "", ".machine", ".kubernetesVersion", ".apiServer", ".controllerManager", ".scheduler", "spec.kubernetesVersion":
			return false
		case "spec.featureGates":
			return shared && !g.IsServers()
		case ".kubelet", "spec.containerdPatches", "spec.registryMirrors", "spec.proxy":
			return shared
		case "spec.provider", "spec.workers":
			return !shared || g.IsServers()
		}
		return true
	})
	if len(reasons) == 0 {
		return []string{ReasonBundle}
	}
	return reasons
}

// IdleFields returns the paths of what a defaulted virtual Cluster sets, and has no use for.
func IdleFields(cluster *v1alpha1.Cluster) []string {
	plain, shared := cluster.DeepCopy(), objects.IsShared(cluster)
	groups := []*v1alpha1.NodeGroup{&plain.Spec.ControlPlane.NodeGroup}
	for i := range plain.Spec.Workers {
		groups = append(groups, &plain.Spec.Workers[i].NodeGroup)
	}
	for _, g := range groups {
		g.HealthCheck, g.Rollout.MaxSurge, g.Rollout.MaxUnavailable = v1alpha1.HealthCheck{}, nil, nil
		if shared {
			g.Kubelet = v1alpha1.Kubelet{}
		}
	}
	if shared {
		plain.Spec.Network = v1alpha1.Network{DNSDomain: plain.Spec.Network.DNSDomain}
	}
	spec.Default(plain)
	return Differences(plain, cluster)
}
