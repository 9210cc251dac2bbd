package kubeadmpatch

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

// While patches apply, a document has kubeadm's field names and holds its
// arguments as maps, which is what makes them merge by name.

var argumentPaths = []string{
	"apiServer.extraArgs", "controllerManager.extraArgs", "scheduler.extraArgs",
	"etcd.local.extraArgs", "nodeRegistration.kubeletExtraArgs",
}

const (
	day                = 24 * time.Hour
	healthCheckSeconds = "timeouts.controlPlaneComponentHealthCheckSeconds"
)

// durations are the fields that kubeadm holds as a duration and Cluster API as a number.
var durations = []struct {
	kubeadm, clusterAPI string
	unit                time.Duration
	old                 bool // Before v1beta4.
}{
	{"timeouts.controlPlaneComponentHealthCheck", healthCheckSeconds, time.Second, false},
	{"timeouts.kubeletHealthCheck", "timeouts.kubeletHealthCheckSeconds", time.Second, false},
	{"timeouts.kubernetesAPICall", "timeouts.kubernetesAPICallSeconds", time.Second, false},
	{"timeouts.etcdAPICall", "timeouts.etcdAPICallSeconds", time.Second, false},
	{"timeouts.tlsBootstrap", "timeouts.tlsBootstrapSeconds", time.Second, false},
	{"timeouts.discovery", "timeouts.discoverySeconds", time.Second, false},
	{"certificateValidityPeriod", "certificateValidityPeriodDays", day, false},
	{"caCertificateValidityPeriod", "caCertificateValidityPeriodDays", day, false},
	{"discovery.timeout", "timeouts.tlsBootstrapSeconds", time.Second, true},
	{"apiServer.timeoutForControlPlane", healthCheckSeconds, time.Second, true},
}

func isArguments(key string) bool { return key == "extraArgs" || key == "kubeletExtraArgs" }

func toKubeadm(doc any) (object, error) {
	data, err := json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	tree, err := decode(data)
	if err != nil {
		return nil, err
	}
	dropNulls(tree)
	for _, d := range durations {
		if d.old {
			continue
		}
		if number, ok := take(tree, dotted(d.clusterAPI)).(json.Number); ok {
			n, _ := number.Int64() // The field is an int32.
			set(tree, dotted(d.kubeadm), (time.Duration(n) * d.unit).String())
		}
	}
	return tree, nil
}

// fromKubeadm gives a tree Cluster API's shape, and returns its control-plane timeout.
func fromKubeadm(tree object, order map[string][]string) (timeout *int32, err error) {
	// In v1beta3 the ClusterConfiguration holds this timeout, and has no place for it now.
	_, misplaced := get(tree, dotted("apiServer.timeoutForControlPlane"))
	for _, d := range durations {
		value := take(tree, dotted(d.kubeadm))
		if value == nil {
			continue
		}
		length, err := time.ParseDuration(fmt.Sprint(value))
		units := math.Ceil(float64(length) / float64(d.unit))
		if err != nil || length < 0 || units > math.MaxInt32 {
			return nil, fmt.Errorf("%s: must be a duration such as 90s or 48h, not %s", d.kubeadm, encode(value))
		}
		set(tree, dotted(d.clusterAPI), int32(units))
		if d.clusterAPI == healthCheckSeconds {
			timeout = new(int32(units))
		}
	}
	if misplaced {
		take(tree, dotted(healthCheckSeconds))
	}
	for _, path := range argumentPaths {
		if args, ok := take(tree, dotted(path)).(object); ok && len(args) > 0 {
			set(tree, dotted(path), argumentList(args, order[path]))
		}
	}
	return timeout, nil
}

// argumentList keeps the arguments that were there in their order, and sorts new ones after them.
func argumentList(args object, order []string) []object {
	var list []object
	for _, name := range slices.Concat(order, slices.Sorted(maps.Keys(args))) {
		if value := args[name]; value != nil {
			list = append(list, object{"name": name, "value": value})
			delete(args, name)
		}
	}
	return list
}

func argumentOrder(tree object) map[string][]string {
	order := map[string][]string{}
	for _, path := range argumentPaths {
		value, _ := get(tree, dotted(path))
		list, _ := value.([]any)
		for _, item := range list {
			name, _, _ := argument(item)
			order[path] = append(order[path], name)
		}
	}
	return order
}

func argumentsToMaps(tree object) error {
	for _, path := range argumentPaths {
		switch value, _ := get(tree, dotted(path)); list := value.(type) {
		case nil, object:
		case []any:
			args := object{}
			for i, item := range list {
				name, value, ok := argument(item)
				if !ok {
					return fmt.Errorf("%s[%d]: must have a name and a value, and nothing else", path, i)
				}
				if _, repeated := args[name]; repeated {
					return fmt.Errorf("%s: %q is given twice, and Cluster API takes each argument once", path, name)
				}
				args[name] = value
			}
			set(tree, dotted(path), args)
		default:
			return fmt.Errorf("%s: must be a map of arguments, or a list of names and values", path)
		}
	}
	return nil
}

func argument(item any) (name string, value any, ok bool) {
	fields, _ := item.(object)
	name, _ = fields["name"].(string)
	value, hasValue := fields["value"]
	if !hasValue {
		return name, "", name != "" && len(fields) == 1
	}
	return name, value, name != "" && len(fields) == 2
}
