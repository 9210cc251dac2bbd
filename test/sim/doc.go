// Package sim tests changes by the dozen, on simulated machines. The management
// plane, the manager, Cluster API, the cluster's API server and its external etcd
// are real. The driver is a fake, and kubelets are played by the test.
package sim
