package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
)

func newBundleCommand(a *app) *cobra.Command {
	var options artifacts.BuildOptions
	var version string
	command := &cobra.Command{
		Use:   "bundle",
		Short: "Make the archive that carries programs and images across an air gap",
		Long: `Download every program and image of one Kubernetes release, check them, and write
one archive for artifacts.bundle or KUBESTEAD_BUNDLE. With -f, the version and the
mirrors default to that file's.`,
		Example: "  kubestead bundle --to k8s.tar\n  kubestead bundle --kubernetes 1.33 --arch amd64,arm64",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if asksForFile(command) {
				if err := a.load(); err != nil {
					return err
				}
				spec := a.document.Cluster.Spec
				version = cmp.Or(version, spec.Kubernetes.Version)
				options.BaseURL = cmp.Or(options.BaseURL, spec.Artifacts.BaseURL)
				options.ImageRepository = cmp.Or(options.ImageRepository, spec.Artifacts.ImageRepository)
			}
			if options.Components, err = versions.For(cmp.Or(version, versions.Newest().Kubernetes)); err != nil {
				return usageError{err}
			}
			for _, arch := range options.Architectures {
				if !slices.Contains(artifacts.Architectures(), arch) {
					return usagef("--arch %s: it must be among %v", arch, artifacts.Architectures())
				}
			}
			options.Output = cmp.Or(options.Output, "kubestead-bundle-"+options.Components.Kubernetes+".tar")
			options.Progress = func(name string) { a.note("checked %s", name) }
			if err := artifacts.Build(command.Context(), options); err != nil {
				return err
			}
			made := struct {
				File          string              `json:"file"`
				Components    versions.Components `json:"components"`
				Architectures []string            `json:"architectures"`
			}{options.Output, options.Components, options.Architectures}
			return a.result(made, func(w io.Writer) { fmt.Fprintln(w, made.File) })
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Output, "to", "", "the `FILE` to write (default kubestead-bundle-VERSION.tar)")
	flags.StringVar(&version, "kubernetes", "", "the `VERSION` (default: the newest supported)")
	flags.StringSliceVar(&options.Architectures, "arch", []string{"amd64"}, "the nodes' `PROCESSORS`: amd64, arm64")
	flags.StringVar(&options.BaseURL, "base-url", "", "a mirror's `URL`, as artifacts.baseURL")
	flags.StringVar(&options.ImageRepository, "image-repository", "", "a mirror's `REPOSITORY`, as artifacts.imageRepository")
	return a.withFile(command)
}
