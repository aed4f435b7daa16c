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
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	config "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"kubestead/internal/cluster"
	"kubestead/internal/managed"
	"kubestead/internal/wholefile"
)

func newKubeconfigCommand(a *app) *cobra.Command {
	ttl, merge := cluster.KubeconfigTTL, false
	command := &cobra.Command{
		Use:     "kubeconfig",
		Short:   "Print an administrator's kubeconfig with a fresh certificate",
		Example: "  kubestead kubeconfig --merge\n  kubestead kubeconfig --ttl 8h > today.kubeconfig",
		Args:    cobra.NoArgs,
		RunE: a.orManaged(func(ctx context.Context, set *managed.Set) error {
			only, err := set.OnlyCluster()
			if err != nil {
				return err
			}
			fresh, err := set.Kubeconfig(ctx, only)
			if err != nil {
				return err
			}
			return a.deliverKubeconfig(fresh, merge, "Magnum's certificate expires")
		}, a.onCluster(func(ctx context.Context, c *cluster.Cluster) error {
			fresh, err := c.Kubeconfig(ctx, ttl)
			if err != nil {
				return err
			}
			return a.deliverKubeconfig(fresh, merge, time.Now().Add(ttl).Format("2006-01-02 15:04"))
		})),
	}
	command.Flags().BoolVar(&merge, "merge", false, "add it to your kubeconfig as the current context, instead of printing it")
	command.Flags().Func("ttl", "how long it is valid, as a `DURATION` such as 8h or 7d (default 30d)", func(text string) (err error) {
		ttl, err = parseTTL(text)
		return err
	})
	return a.withFile(command)
}

func (a *app) deliverKubeconfig(fresh *config.Config, merge bool, until string) error {
	if merge {
		path := clientcmd.NewDefaultPathOptions().GetDefaultFilename()
		if err := mergeKubeconfig(fresh, path); err != nil {
			return err
		}
		a.note("%s is now the current context in %s, until %s.", fresh.CurrentContext, path, until)
		return nil
	}
	text, err := clientcmd.Write(*fresh)
	if err == nil && a.output == "json" {
		text, err = yaml.YAMLToJSON(text)
		text = append(text, '\n')
	}
	if err == nil {
		_, err = a.stdout.Write(text)
	}
	return err
}

func parseTTL(text string) (time.Duration, error) {
	if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && strings.HasSuffix(text, "d") {
		text = strconv.Itoa(days*24) + "h"
	}
	ttl, err := time.ParseDuration(text)
	if err != nil || ttl <= 0 {
		return 0, errors.New("it must be a positive duration, such as 8h or 7d")
	}
	return ttl, nil
}

// mergeKubeconfig adds one cluster to a file. The file holds the user's keys to
// other clusters, so it is replaced whole or not at all.
func mergeKubeconfig(fresh *config.Config, path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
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
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return wholefile.Write(path, func(w io.Writer) error { _, err := w.Write(text); return err })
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
