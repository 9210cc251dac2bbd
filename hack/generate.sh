#!/usr/bin/env bash
# Rewrites every generated file from the Go types.
set -euo pipefail
cd "$(dirname "$0")/.."

controller_gen() { go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0 "$@"; }

crds=internal/controller/crd/manifests
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

rm -f "$crds"/*.yaml
controller_gen object crd paths=./api/... output:crd:dir="$crds"

# Cluster API's own CRDs, at the one version that the manager serves. Without
# descriptions they are a tenth of the size, and every plane starts sooner.
capi=sigs.k8s.io/cluster-api/api
controller_gen crd:maxDescLen=0 output:crd:dir="$scratch" \
	paths="{$capi/core/v1beta2,$capi/bootstrap/kubeadm/v1beta2,$capi/controlplane/kubeadm/v1beta2}"
cp "$scratch"/*_{clusters,machines,machinesets,machinedeployments,machinehealthchecks,machinedrainrules}.yaml \
	"$scratch"/*_{kubeadmconfigs,kubeadmconfigtemplates,kubeadmcontrolplanes}.yaml "$crds"

go run ./hack/gendocs
