package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kubestead/internal/ztp"
	"kubestead/internal/ztp/kustomize"
)

// generatorFlags are those that the SiteConfig generator took with one dash.
var generatorFlags = []string{"manifestPath", "extraManifestOnly", "stopOnError", "outPath", "no-builtin-manifests"}

// arguments turns a process's into Main's. Called as SiteConfig, the program is `site render`.
func arguments(argv []string) []string {
	args := slices.Clone(argv[1:])
	if filepath.Base(argv[0]) == ztp.Kind {
		args = append([]string{"site", "render"}, args...)
	}
	site := slices.Index(args, "site")
	for i := site + 1; site >= 0 && i < len(args) && args[i] != "--"; i++ {
		if name, _, _ := strings.Cut(args[i], "="); strings.HasPrefix(name, "-") && slices.Contains(generatorFlags, name[1:]) {
			args[i] = "-" + args[i]
		}
	}
	return args
}

func newSiteCommand(a *app) *cobra.Command {
	site := &cobra.Command{Use: "site", Short: "Render and convert the SiteConfig files of zero-touch provisioning"}
	return parentOf(site, newSiteRenderCommand(a), newSiteConvertCommand(a), newInstallPluginCommand(a))
}

// siteFlags are those that render and convert share.
type siteFlags struct {
	ztp.Options
	outPath string
}

func (f *siteFlags) add(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.StringVar(&f.ManifestPath, "manifestPath", "", "the `DIR` of the built-in manifests (default: extra-manifest, here or beside the program)")
	flags.BoolVar(&f.NoBuiltinManifests, "no-builtin-manifests", false, "do without built-in manifests, and only warn of fields that need them")
	flags.BoolVar(&f.StopOnError, "stopOnError", false, "read no further than the first file with an error")
	flags.StringVar(&f.outPath, "outPath", "", "write a file for each resource, under `DIR`/SITE")
	return command
}

// run is the body of a command that turns files into resources.
func (f *siteFlags) run(a *app, produce func(files []string) (ztp.Output, ztp.Findings)) runFunc {
	return func(_ *cobra.Command, files []string) error {
		// Nearly all that is allocated is soon garbage, so collecting at the usual rate would take a third of the time.
		defer debug.SetGCPercent(debug.SetGCPercent(300))
		program, _ := os.Executable() // Without it there is one place less to look in.
		f.Beside(os.Args[0], program)
		f.Stdin, f.JSON = a.stdin, a.output == "json"
		output, findings := produce(files)
		var remarks strings.Builder
		for _, finding := range findings {
			if finding.Severity != ztp.Error {
				fmt.Fprintf(&remarks, "%s: %s\n", finding.Severity, finding.Problem)
			}
		}
		fmt.Fprint(a.stderr, remarks.String())
		switch err := findings.Err(); {
		case err != nil:
			return err
		case f.outPath != "":
			return output.WriteFiles(f.outPath)
		}
		return output.Write(a.stdout)
	}
}

func newSiteRenderCommand(a *app) *cobra.Command {
	var f siteFlags
	command := &cobra.Command{
		Use:   "render FILE...",
		Short: "Print the resources that a hub installs the sites from",
		Long: `Do what the SiteConfig generator did, and check what the hub would refuse. Paths in
the files start from the working directory. With any error, nothing is printed.`,
		Example: "  kubestead site render -manifestPath extra-manifest sites/*.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: f.run(a, func(files []string) (ztp.Output, ztp.Findings) {
			if kustomize.IsCaller() && len(files) == 1 {
				return ztp.RenderCopy(files[0], f.Options)
			}
			return ztp.Render(files, f.Options)
		}),
	}
	command.Flags().BoolVar(&f.ExtraManifestOnly, "extraManifestOnly", false, "print only the extra manifests")
	return f.add(command)
}

func newSiteConvertCommand(a *app) *cobra.Command {
	var f siteFlags
	var templates ztp.TemplateRefs
	command := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Print a ClusterInstance for each cluster",
		Long: `Print a ClusterInstance for each cluster, after the namespace and the ConfigMaps that
it needs, and a note for each field that has no equivalent.`,
		Example: "  kubestead site convert edge.yaml > edge-instance.yaml",
		Args:    cobra.MinimumNArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if err := templates.Validate(); err != nil {
				return usageError{err}
			}
			return nil
		},
		RunE: f.run(a, func(files []string) (ztp.Output, ztp.Findings) { return ztp.Convert(files, f.Options, templates) }),
	}
	flags := command.Flags()
	flags.StringSliceVar(&templates.Cluster, "cluster-templates", []string{ztp.DefaultClusterTemplates}, "the cluster's templateRefs, each as `NAMESPACE/NAME`")
	flags.StringSliceVar(&templates.Node, "node-templates", []string{ztp.DefaultNodeTemplates}, "each node's templateRefs, each as `NAMESPACE/NAME`")
	return f.add(command)
}

func newInstallPluginCommand(a *app) *cobra.Command {
	var plugin ztp.Plugin
	command := &cobra.Command{
		Use:     "install-plugin",
		Short:   "Link this program as kustomize's SiteConfig plugin",
		Example: "  kubestead site install-plugin -manifestPath ~/ztp/extra-manifest\n  kustomize build --enable-alpha-plugins sites",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			if plugin.Program, err = os.Executable(); err == nil && plugin.Home == "" {
				plugin.Home, err = kustomize.PluginHome()
			}
			if err != nil {
				return err
			}
			links, err := plugin.Install()
			if err != nil {
				return usageError{err}
			}
			return a.result(links, func(w io.Writer) { fmt.Fprintln(w, strings.Join(links, "\n")) })
		},
	}
	flags := command.Flags()
	flags.StringVar(&plugin.Home, "dir", "", "kustomize's `DIR` of plugins (default: where it looks first)")
	flags.StringVar(&plugin.ManifestPath, "manifestPath", "", "link this `DIR` beside the plugin, as its built-in manifests")
	flags.BoolVar(&plugin.NoBuiltinManifests, "no-builtin-manifests", false, "let the plugin do without built-in manifests")
	flags.BoolVar(&plugin.Force, "force", false, "replace a program that is there")
	command.MarkFlagsMutuallyExclusive("manifestPath", "no-builtin-manifests")
	return command
}
