package plan_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/plan"
)

const workloads = `
budgets:
  - {metadata: {namespace: shop, name: tight}, spec: {selector: {matchLabels: {app: db}}}}
  - {metadata: {namespace: shop, name: loose}, spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 1}}
  - {metadata: {namespace: shop, name: selects-nothing}}
pods:
  - {metadata: {namespace: shop, name: blocks, labels: &db {app: db}}, spec: &goes {nodeName: web-2}, status: &runs {phase: Running}}
  - {metadata: {namespace: shop, name: stays, labels: *db}, spec: {nodeName: web-0}, status: *runs}
  - {metadata: {namespace: shop, name: allowed, labels: {app: web}}, spec: *goes, status: *runs}
  - {metadata: {namespace: other, name: elsewhere, labels: *db}, spec: *goes, status: *runs}
  - {metadata: {namespace: shop, name: done, labels: *db}, spec: *goes, status: {phase: Succeeded}}
  - {metadata: {namespace: shop, name: static, labels: *db, annotations: {kubernetes.io/config.mirror: x}}, spec: *goes, status: *runs}
  - {metadata: {namespace: shop, name: daemon, labels: *db, ownerReferences: [{kind: DaemonSet, controller: true}]}, spec: *goes, status: *runs}
volumes:
  - metadata: {name: lost}
    spec:
      claimRef: {namespace: shop, name: data}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [web-2]}]}]}}
  - metadata: {name: kept}
    spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [web-0]}]}]}}}
  - metadata: {name: shared}
    spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [web-2, web-0]}]}]}}}
  - metadata: {name: remote}
`

func TestBudgetsAndVolumesOfMachinesThatGo(t *testing.T) {
	in := input(t, "workers.0.count=2", "workers.0.labels.a=b")
	if err := yaml.Unmarshal([]byte(workloads), &in.Workloads); err != nil {
		t.Fatal(err)
	}
	p := compute(t, in)
	if diff := cmp.Diff([]plan.BlockingBudget{{Budget: "shop/tight", Pod: "shop/blocks", Machine: "web-2"}}, p.BlockingBudgets); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]plan.LostVolume{{Volume: "lost", Claim: "shop/data", Machine: "web-2"}}, p.LostVolumes); diff != "" {
		t.Error(diff)
	}
}
