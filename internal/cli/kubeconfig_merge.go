package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	config "k8s.io/client-go/tools/clientcmd/api"

	"kubestead/internal/engine"
	"kubestead/internal/wholefile"
)

// kubeconfigLockTime is far more than any number of others need to write the file.
const kubeconfigLockTime = 15 * time.Second

// mergeKubeconfig adds one cluster to a file. The file holds the user's keys to
// other clusters, so it is replaced whole or not at all, and by one run at a time.
func mergeKubeconfig(fresh *config.Config, path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := wholefile.Check(path); err != nil {
		return err
	}
	unlock, err := lockKubeconfig(path)
	if err != nil {
		return err
	}
	defer unlock()

	all, err := clientcmd.LoadFromFile(path)
	if errors.Is(err, os.ErrNotExist) {
		all, err = config.NewConfig(), nil
	}
	if err != nil {
		return fmt.Errorf("%s is not a kubeconfig, and was left alone: %w", path, err)
	}
	name := fresh.CurrentContext
	if old := all.Contexts[name]; old != nil {
		if old.AuthInfo != fresh.Contexts[name].AuthInfo {
			return fmt.Errorf("%s has a context %s that kubestead did not write; rename it with `kubectl config rename-context`", path, name)
		}
		fresh.Contexts[name].Namespace = old.Namespace
	}
	if other := strandedContext(all, fresh); other != "" {
		return fmt.Errorf("%s has another cluster named %s, which its context %s uses; rename that one in the file, or keep this one in a file of its own",
			path, fresh.Contexts[name].Cluster, other)
	}
	maps.Copy(all.Clusters, fresh.Clusters)
	maps.Copy(all.AuthInfos, fresh.AuthInfos)
	maps.Copy(all.Contexts, fresh.Contexts)
	all.CurrentContext = name

	text, err := clientcmd.Write(*all)
	if err != nil {
		return err
	}
	return wholefile.Write(path, func(w io.Writer) error { _, err := w.Write(text); return err })
}

// lockKubeconfig takes the lock that `kubectl config` takes: a file beside it that did not exist.
func lockKubeconfig(path string) (unlock func(), _ error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := path + ".lock"
	err := engine.Await(context.Background(), kubeconfigLockTime, func(context.Context) error {
		file, err := os.OpenFile(lock, os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, os.ErrExist) {
			return engine.NotYet("another program is writing %s; if none is, remove %s", path, lock)
		}
		if err != nil {
			return err
		}
		return file.Close()
	})
	return func() { _ = os.Remove(lock) }, err
}

// strandedContext names a context that would lose its server to the merge, or is empty.
// A cluster's entry is ours to replace if any context pairs it with our user.
func strandedContext(all, fresh *config.Config) (stranded string) {
	ours := fresh.Contexts[fresh.CurrentContext]
	if old := all.Clusters[ours.Cluster]; old == nil || old.Server == fresh.Clusters[ours.Cluster].Server {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(all.Contexts)) {
		if other := all.Contexts[name]; other.Cluster == ours.Cluster {
			if other.AuthInfo == ours.AuthInfo {
				return ""
			}
			stranded = name
		}
	}
	return stranded
}
