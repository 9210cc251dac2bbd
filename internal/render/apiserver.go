package render

import (
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	auditPolicyPath = "/etc/kubernetes/audit/policy.json"
	auditLogPath    = "/var/log/kubernetes/audit/audit.log"
	// kubeadm already mounts this file's folder.
	oidcCAPath = "/etc/kubernetes/pki/oidc-ca.crt"
)

// apiServer returns kube-apiserver's configuration, and adds the files that it names.
func apiServer(cluster *v1alpha1.Cluster, files files) bootstrapv1.APIServer {
	wanted := cluster.Spec.ControlPlane.APIServer
	server := bootstrapv1.APIServer{CertSANs: certSANs(cluster.Spec.ControlPlane)}
	own := featureGateArgs(cluster.Spec.FeatureGates)

	if wanted.AuditPolicy != nil {
		files[auditPolicyPath] = CanonicalJSON(wanted.AuditPolicy.Raw)
		maps.Copy(own, args{
			"audit-policy-file":   auditPolicyPath,
			"audit-log-path":      auditLogPath,
			"audit-log-maxage":    "30",
			"audit-log-maxbackup": "10",
			"audit-log-maxsize":   "100",
		})
		server.ExtraVolumes = []bootstrapv1.HostPathMount{
			hostFolder("audit-policy", path.Dir(auditPolicyPath), true),
			hostFolder("audit-log", path.Dir(auditLogPath), false),
		}
	}
	if oidc := wanted.OIDC; oidc != nil {
		maps.Copy(own, oidcArgs(oidc))
		addRequiredClaims(files, oidc.RequiredClaims)
		if oidc.CABundle != "" {
			files[oidcCAPath] = []byte(oidc.CABundle)
			own["oidc-ca-file"] = oidcCAPath
		}
	}
	server.ExtraArgs = mergeArgs(own, wanted.ExtraArgs)
	return server
}

func oidcArgs(oidc *v1alpha1.OIDC) args {
	out := args{}
	for name, value := range map[string]string{
		"oidc-issuer-url":      oidc.IssuerURL,
		"oidc-client-id":       oidc.ClientID,
		"oidc-username-claim":  oidc.UsernameClaim,
		"oidc-username-prefix": oidc.UsernamePrefix,
		"oidc-groups-claim":    oidc.GroupsClaim,
		"oidc-groups-prefix":   oidc.GroupsPrefix,
	} {
		if value != "" {
			out[name] = value
		}
	}
	return out
}

// addRequiredClaims patches the pod, because the flag is repeated and Cluster API takes each flag once.
func addRequiredClaims(files files, claims map[string]string) {
	var patch []patchOperation[string]
	for _, claim := range slices.Sorted(maps.Keys(claims)) {
		patch = append(patch, patchOperation[string]{
			Op: "add", Path: "/spec/containers/0/command/-", Value: requiredClaimFlag(claim, claims[claim]),
		})
	}
	if len(patch) > 0 {
		files.addJSON(patchDir+"/kube-apiserver-claims+json.json", patch)
	}
}

func requiredClaimFlag(claim, value string) string {
	return escapeForKubelet("--oidc-required-claim=" + claim + "=" + value)
}

func hostFolder(name, folder string, readOnly bool) bootstrapv1.HostPathMount {
	return bootstrapv1.HostPathMount{
		Name: name, HostPath: folder, MountPath: folder, ReadOnly: &readOnly, PathType: corev1.HostPathDirectoryOrCreate,
	}
}
