package workflow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/controller/etcd"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/vmaccess"
)

// keptBackups is how many backups from before upgrades the state folder keeps.
const keptBackups = 3

// BackupName returns the usual name of a backup. Such names sort by age.
func BackupName(cluster string, taken time.Time) string {
	return cluster + "-" + taken.UTC().Format("20060102T150405Z") + ".backup"
}

// Backup writes a cluster's backup to a new file, encrypted if there are
// recipients. It changes nothing in the cluster, whose API need not answer.
func (r *Runner) Backup(ctx context.Context, name, path string, recipients []backup.Recipient) error {
	if err := backup.CheckFree(path); err != nil {
		return err
	}
	ctx, o, err := r.open(ctx, "backup", name)
	if err != nil {
		return err
	}
	defer o.end()
	// With no journal of its own, it leaves that of an interrupted workflow in place.
	return o.show(ctx, "Backing up the cluster", func(ctx context.Context) error { return o.backUp(ctx, path, recipients) })
}

func (o *operation) backUp(ctx context.Context, path string, recipients []backup.Recipient) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	contents, err := o.readContents(ctx)
	if err != nil {
		return err
	}
	if isUpgrading(contents.Cluster) {
		o.Display.Notef("warning: %q is partway through an upgrade; a restore from this backup starts every machine at the new version.", o.folder.Name)
	}
	take := o.snapshot
	if o.isVirtual() {
		take = o.snapshotVirtual
	}
	snapshot, err := take(ctx)
	if err != nil {
		return err
	}
	return backup.Write(path, contents, snapshot, recipients)
}

// snapshot streams one of etcd, until ctx ends.
func (o *operation) snapshot(ctx context.Context) (none backup.Snapshot, err error) {
	members, err := o.runningIn(ctx, o.record.Cluster.Spec.EtcdHolders())
	if err != nil {
		return none, err
	}
	if len(members) == 0 {
		return none, fmt.Errorf("no machine that holds the etcd of %q is running; start it with `slipway start cluster %[1]s`", o.folder.Name)
	}
	authority, err := etcd.ReadAuthority(ctx, o.plane.Client, o.key())
	if err != nil {
		return none, err
	}
	var addresses []string
	for _, member := range members {
		addresses = append(addresses, member.Address.String())
	}
	snapshot, err := backup.TakeSnapshot(ctx, authority, addresses)
	if err != nil {
		return none, fmt.Errorf("%w\n`slipway describe cluster %s` shows its machines and certificates", err, o.folder.Name)
	}
	return snapshot, nil
}

// readContents reads from the plane all that a backup holds besides the snapshot.
func (o *operation) readContents(ctx context.Context) (none backup.Contents, err error) {
	if err := o.openPlane(ctx); err != nil {
		return none, err
	}
	cluster, err := o.liveCluster(ctx)
	if err != nil {
		return none, err
	}
	if cluster == nil || cluster.Status.KubernetesVersion == "" {
		return none, fmt.Errorf("the cluster %q has nothing to back up yet; run its create command again to finish it", o.folder.Name)
	}
	cluster.APIVersion, cluster.Kind = v1alpha1.GroupVersion.String(), v1alpha1.ClusterKind
	cluster.ObjectMeta = portableMeta(cluster.ObjectMeta)
	contents := backup.Contents{Taken: time.Now().UTC().Truncate(time.Second), Cluster: cluster}

	var authorities []string
	for _, purpose := range []secret.Purpose{secret.ClusterCA, secret.EtcdCA, secret.FrontProxyCA, secret.ServiceAccount} {
		authorities = append(authorities, secret.Name(cluster.Name, purpose))
	}
	if spec.IsVirtual(cluster) {
		authorities = []string{virtual.NamesOf(cluster.Name).Authorities()}
	}
	if spec.OnVMs(cluster) {
		authorities = append(authorities, vmaccess.SecretName(cluster.Name))
	}
	for _, name := range slices.Concat(authorities, config.SecretNames(&cluster.Spec)) {
		found := &corev1.Secret{}
		switch err := o.plane.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, found); {
		case err == nil:
			contents.Secrets = append(contents.Secrets, &corev1.Secret{ObjectMeta: portableMeta(found.ObjectMeta), Type: found.Type, Data: found.Data})
		case client.IgnoreNotFound(err) != nil || slices.Contains(authorities, name):
			return none, fmt.Errorf("read the Secret %s: %w", name, err)
		default:
			o.Display.Notef("warning: the Secret %s, which the spec names, does not exist and is not in the backup.", name)
		}
	}
	return contents, nil
}

// portableMeta leaves out what ties an object to one API server.
func portableMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name, Labels: meta.Labels, Annotations: meta.Annotations}
}

// isUpgrading reports whether the control plane has yet to reach the version that the spec is pinned to.
func isUpgrading(cluster *v1alpha1.Cluster) bool {
	pinned, err := pins.Of(cluster)
	return err == nil && pinned[cluster.Spec.KubernetesVersion].Version.String() != cluster.Status.KubernetesVersion
}

// backupSteps returns the step that begins an upgrade. An upgrade that is under
// way has none: the backups from before it are the ones to keep.
func (o *operation) backupSteps(p *proposal) []step {
	if len(p.plan.Upgrade) == 0 || isUpgrading(p.old) {
		return nil
	}
	return []step{{name: "backup", title: "Backing up the cluster", once: true, run: func(ctx context.Context) error {
		path := filepath.Join(o.folder.BackupDir(), BackupName(o.folder.Name, time.Now()))
		if err := os.MkdirAll(o.folder.BackupDir(), 0o700); err != nil {
			return err
		}
		if err := o.backUp(ctx, path, nil); err != nil {
			return fmt.Errorf("the upgrade has not begun, because the backup before it failed: %w", err)
		}
		o.Display.Notef("The cluster as it was before this upgrade is in %s", path)
		return backup.Prune(path, keptBackups)
	}}}
}
