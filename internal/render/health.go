package render

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
)

func healthCheck(cluster *v1alpha1.Cluster, group string, wanted v1alpha1.HealthCheck) *clusterv1.MachineHealthCheck {
	if wanted.Disabled {
		return nil
	}
	timeout := seconds(wanted.UnhealthyTimeout)
	sick := []clusterv1.UnhealthyNodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: timeout}}
	// Until the user installs a pod network, a healthy Node is not Ready.
	if cluster.Spec.Network.CNI != v1alpha1.CNINone {
		sick = append(sick, clusterv1.UnhealthyNodeCondition{
			Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(NotReadyTimeout(wanted).Seconds())),
		})
	}
	return &clusterv1.MachineHealthCheck{
		TypeMeta:   typeMeta(clusterv1.GroupVersion, "MachineHealthCheck"),
		ObjectMeta: groupMeta(cluster, group, GroupName(cluster.Name, group)),
		Spec: clusterv1.MachineHealthCheckSpec{
			ClusterName: cluster.Name,
			Selector:    metav1.LabelSelector{MatchLabels: groupLabels(cluster, group)},
			Checks: clusterv1.MachineHealthCheckChecks{
				NodeStartupTimeoutSeconds: seconds(wanted.StartupTimeout),
				UnhealthyNodeConditions:   sick,
			},
			Remediation: clusterv1.MachineHealthCheckRemediation{
				TriggerIf: clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyLessThanOrEqualTo: wanted.MaxUnhealthy},
			},
		},
	}
}

// NotReadyTimeout returns how long a Node may report that it is not Ready. Every
// new Node begins so, and a short timeout would replace each in its turn.
func NotReadyTimeout(check v1alpha1.HealthCheck) time.Duration {
	return max(check.UnhealthyTimeout.Duration, 2*time.Minute)
}

// Brake returns how many sick machines of a group of this size may be replaced.
// Cluster API rounds a percentage down, so that 40% of two machines would never heal.
func Brake(maxUnhealthy *intstr.IntOrString, machines int32) *intstr.IntOrString {
	if maxUnhealthy == nil || maxUnhealthy.Type == intstr.Int {
		return maxUnhealthy
	}
	down, _ := intstr.GetScaledValueFromIntOrPercent(maxUnhealthy, int(machines), false) // Validated.
	up, _ := intstr.GetScaledValueFromIntOrPercent(maxUnhealthy, int(machines), true)
	if down == 0 && up > 0 {
		return new(intstr.FromInt32(1))
	}
	return maxUnhealthy
}
