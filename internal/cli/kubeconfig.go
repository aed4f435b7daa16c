package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	config "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"kubestead/internal/cluster"
	"kubestead/internal/managed"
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
