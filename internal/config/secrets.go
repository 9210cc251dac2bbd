package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/spec"
)

func readSecret(doc *source.Document) *corev1.Secret {
	secret := &corev1.Secret{}
	doc.NamesKind = true
	doc.Decode(yamldoc.Decoder{Confidential: true}, secret)
	secret.ObjectMeta = source.UsersMeta(secret.ObjectMeta)
	doc.At("metadata.name").Require(len(validation.IsDNS1123Subdomain(secret.Name)) == 0, "a name of lower-case letters, digits, hyphens and dots")
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, text := range secret.StringData {
		secret.Data[key] = []byte(text)
	}
	secret.StringData = nil
	return secret
}

// secretUse is a Cluster's reference to a Secret.
type secretUse struct {
	path string
	ref  *v1alpha1.SecretReference
	// variables are the prefixes of those that can stand in with USERNAME and PASSWORD.
	variables []string
	// onHost says that the Secret is normally in the host or management cluster already.
	onHost bool
	// isProviders says that it is the login at the provider, which is needed once, and kept from then on.
	isProviders bool
	// apiKeyVar is a variable that can stand in by itself.
	apiKeyVar string
}

func secretUses(s *v1alpha1.ClusterSpec) []secretUse {
	var uses []secretUse
	for i, mirror := range s.RegistryMirrors {
		uses = append(uses, secretUse{path: yamldoc.Index("spec.registryMirrors", i) + ".credentialsRef",
			ref: mirror.CredentialsRef, variables: []string{"SLIPWAY_REGISTRY_", "REGISTRY_"}})
	}
	for i, addon := range s.Addons {
		uses = append(uses, secretUse{path: yamldoc.Index("spec.addons", i) + ".secretRef", ref: addon.SecretRef, onHost: s.Provider.Virtual != nil})
	}
	if p := s.Provider.VSphere; p != nil {
		uses = append(uses, secretUse{path: "spec.provider.vsphere.credentialsRef", ref: p.CredentialsRef,
			variables: []string{"SLIPWAY_VSPHERE_", "EKSA_VSPHERE_"}, isProviders: true})
	}
	if p := s.Provider.Nutanix; p != nil {
		uses = append(uses, secretUse{path: "spec.provider.nutanix.credentialsRef", ref: p.CredentialsRef,
			variables: []string{"SLIPWAY_NUTANIX_", "EKSA_NUTANIX_"}, isProviders: true, apiKeyVar: "SLIPWAY_NUTANIX_API_KEY"})
	}
	if s.GitOps != nil && s.GitOps.Git != nil {
		uses = append(uses, secretUse{path: "spec.gitOps.git.credentialsRef", ref: s.GitOps.Git.CredentialsRef, onHost: true})
	}
	if p := s.Provider.Virtual; p != nil {
		refs := spec.AuthorityRefs(p.CertificateAuthorities)
		for _, name := range slices.Sorted(maps.Keys(refs)) {
			uses = append(uses, secretUse{path: "spec.provider.virtual.certificateAuthorities." + name, ref: refs[name], onHost: true})
		}
		uses = append(uses, podSecretUses("spec.controlPlane", s.ControlPlane.Machine.Virtual)...)
		for i, group := range s.Workers {
			uses = append(uses, podSecretUses(workerPath(i), group.Machine.Virtual)...)
		}
	}
	return slices.DeleteFunc(uses, func(use secretUse) bool { return use.ref == nil })
}

// podSecretUses returns the Secrets without which a group's pods do not start.
func podSecretUses(group string, machine *v1alpha1.VirtualMachine) (uses []secretUse) {
	if machine == nil {
		return nil
	}
	need := func(path, name string, optional *bool) {
		if optional == nil || !*optional {
			uses = append(uses, secretUse{path: path, ref: &v1alpha1.SecretReference{Name: name}, onHost: true})
		}
	}
	for i, mount := range machine.SecretMounts {
		need(yamldoc.Index(group+".machine.virtual.secretMounts", i), mount.SecretName, mount.Optional)
	}
	for i, variable := range machine.Env {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			need(yamldoc.Index(group+".machine.virtual.env", i), from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
		}
	}
	return uses
}

// SecretNames returns the names of the Secrets that a spec refers to, each once.
func SecretNames(s *v1alpha1.ClusterSpec) []string {
	var names []string
	for _, use := range secretUses(s) {
		names = append(names, use.ref.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// FillSecrets returns the Secrets that a Cluster refers to, in its namespace.
// They come from the files or, for a user name and password, from the
// environment. The error names each that is missing; the others are returned with it.
// A provider's login may be missing: the cluster may have one already.
func FillSecrets(r *Result, c *v1alpha1.Cluster, getenv func(string) string) ([]*corev1.Secret, error) {
	var secrets []*corev1.Secret
	var errs []error
	done := map[string]bool{}
	for _, use := range secretUses(&c.Spec) {
		if done[use.ref.Name] {
			continue
		}
		done[use.ref.Name] = true
		secret, err := use.find(r.Secrets, c.Namespace, getenv)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", use.path, err))
		} else if secret != nil {
			secret.Namespace = c.Namespace
			secrets = append(secrets, secret)
		}
	}
	return secrets, errors.Join(errs...)
}

func (use secretUse) find(inFiles []*corev1.Secret, namespace string, getenv func(string) string) (*corev1.Secret, error) {
	name := use.ref.Name
	for _, wanted := range []string{cmp.Or(namespace, metav1.NamespaceDefault), ""} {
		i := slices.IndexFunc(inFiles, func(s *corev1.Secret) bool { return s.Name == name && s.Namespace == wanted })
		if i < 0 {
			continue
		}
		has := func(key string) bool { return len(inFiles[i].Data[key]) > 0 }
		if hasLogin := has("username") && has("password"); use.variables != nil && !hasLogin && (use.apiKeyVar == "" || !has("apiKey")) {
			return nil, fmt.Errorf("the Secret %q needs the keys username and password", name)
		}
		return inFiles[i].DeepCopy(), nil
	}
	if use.apiKeyVar != "" && getenv(use.apiKeyVar) != "" {
		secret := source.Login(name, "", "")
		secret.Data = map[string][]byte{"apiKey": []byte(getenv(use.apiKeyVar))}
		return secret, nil
	}
	for _, prefix := range use.variables {
		username, password := getenv(prefix+"USERNAME"), getenv(prefix+"PASSWORD")
		switch {
		case username != "" && password != "":
			return source.Login(name, username, password), nil
		case username != "":
			return nil, fmt.Errorf("%sUSERNAME is set, but %[1]sPASSWORD is not", prefix)
		case password != "":
			return nil, fmt.Errorf("%sPASSWORD is set, but %[1]sUSERNAME is not", prefix)
		}
	}
	if use.onHost || use.isProviders {
		return nil, nil
	}
	remedies := []string{"give it with another -f"}
	for _, prefix := range use.variables {
		remedies = append(remedies, fmt.Sprintf("set %sUSERNAME and %[1]sPASSWORD", prefix))
	}
	return nil, fmt.Errorf("no file holds the Secret %q for the cluster's namespace; %s", name, strings.Join(remedies, ", or "))
}

// LoginRemedy says how to give a cluster the login at its provider.
func LoginRemedy(c *v1alpha1.Cluster) string {
	var ways []string
	for _, use := range secretUses(&c.Spec) {
		if !use.isProviders {
			continue
		}
		for _, prefix := range use.variables {
			ways = append(ways, fmt.Sprintf("%sUSERNAME and %[1]sPASSWORD", prefix))
		}
		if use.apiKeyVar != "" {
			ways = append(ways, use.apiKeyVar)
		}
		return fmt.Sprintf("set %s, or add the Secret %q to the cluster's file; either is read when that file is given with -f", strings.Join(ways, ", or "), use.ref.Name)
	}
	return ""
}
