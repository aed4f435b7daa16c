package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/magnum"
	"kubestead/internal/openstack"
	"kubestead/internal/openstack/login"
	"kubestead/internal/scaffold"
	"kubestead/internal/ui"
)

type initOptions struct {
	file, keyFile, template string
	where                   api.OpenStack
	answers                 scaffold.Answers
}

func newInitCommand(a *app) *cobra.Command {
	var o initOptions
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a first file, from what the cloud has",
		Long: `Write a first file, from what the cloud has. On a terminal it asks for whatever no flag gave.
It changes nothing in the cloud, never overwrites a file, and makes an SSH key if you have none.`,
		Example: `  kubestead init
  kubestead init --name demo --image ubuntu-24.04 --flavor m1.large \
    --allow-api everyone --allow-ssh 198.51.100.0/24
  kubestead init --from-magnum k8s-1.34`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.writeFirstFile(command.Context(), &o) },
	}
	addCloudFlags(command, &o.where)
	flags := command.Flags()
	flags.StringVarP(&o.file, "file", "f", defaultFile, "the `FILE` to write; - is standard output")
	flags.StringVar(&o.answers.Name, "name", "", "the cluster's `NAME`")
	flags.StringVar(&o.answers.Image, "image", "", "the nodes' `IMAGE`")
	flags.StringVar(&o.answers.ExternalNetwork, "external-network", "", "the `NETWORK` for the router and floating IPs (default: the only one, or none with --subnet)")
	flags.StringVar(&o.answers.Subnets, "subnet", "", "an existing `SUBNET` for the nodes, or two with a comma for dual stack")
	flags.StringVar(&o.answers.ControlPlanes, "control-planes", "", "the `NUMBER` of control-plane nodes (default 3)")
	flags.StringVar(&o.answers.Flavor, "flavor", "", "the nodes' `FLAVOR`")
	flags.StringVar(&o.answers.Workers, "workers", "", "the `NUMBER` of workers (default 2)")
	flags.StringVar(&o.answers.WorkerFlavor, "worker-flavor", "", "another `FLAVOR` for the workers")
	flags.StringVar(&o.answers.AllowAPI, "allow-api", "", "who may reach the API: `RANGES` with commas, or \"everyone\"")
	flags.StringVar(&o.answers.AllowSSH, "allow-ssh", "", "who may reach SSH: `RANGES` with commas, or \"everyone\"")
	flags.StringVar(&o.keyFile, "ssh-key", "", "the `FILE` of your private key (default: KUBESTEAD_SSH_KEY, the agent, ~/.ssh)")
	flags.StringVar(&o.template, "from-magnum", "", "start from the Magnum cluster template with this `NAME` or ID")
	return command
}

func (a *app) writeFirstFile(ctx context.Context, o *initOptions) error {
	// What can go wrong here is looked at before any question, so that no answers are lost.
	if err := checkNewFile(o.file); err != nil {
		return err
	}
	if o.file == "-" && a.output == "json" {
		return usagef("-f - prints the file itself, so it cannot be combined with -o json")
	}
	key, keyErr := scaffold.FindKey(o.keyFile)
	if keyErr != nil && !errors.Is(keyErr, host.ErrNoIdentity) {
		return engine.Refuse(keyErr)
	}
	offer, template, err := a.readCloud(ctx, o)
	if err != nil {
		return err
	}
	if template != nil {
		template.Answer(offer, &o.answers)
	}
	if err := a.complete(ctx, offer, &o.answers); err != nil {
		return err
	}
	if keyErr != nil {
		path, err := scaffold.MakeKey()
		if err != nil {
			return err
		}
		a.note("You had no SSH key, so %s was made. Keep it: it is what manages the cluster.", path)
		if key, err = scaffold.FindKey(""); err != nil {
			return err
		}
	}

	content, mode, err := a.render(scaffold.File{Cloud: o.where.Cloud, Offer: offer, Answers: o.answers, Key: key}, template)
	if err != nil {
		return err
	}
	if o.file == "-" {
		_, err := a.stdout.Write(content)
		return err
	}
	if err := scaffold.WriteNew(o.file, content, mode); err != nil {
		return err
	}
	return a.result(struct {
		File string `json:"file"`
	}{o.file}, func(w io.Writer) {
		next := "kubestead apply"
		if o.file != defaultFile {
			next += " -f " + host.Quote(o.file)
		}
		sayf(w, "Wrote %s. Look it over, then run: %s", o.file, next)
	})
}

func (a *app) render(file scaffold.File, template *scaffold.Template) ([]byte, os.FileMode, error) {
	if template == nil {
		content, err := file.Render()
		return content, 0o644, err
	}
	content, notes, err := template.Render(file)
	a.printNotes(notes)
	return content, 0o600, err // A template's proxy may have a password.
}

func checkNewFile(path string) error {
	if path == "-" {
		return nil
	}
	if exists(path) {
		return engine.Refuse(fmt.Errorf("%s exists already; choose another name with -f", path))
	}
	if dir, err := os.Stat(filepath.Dir(path)); err != nil || !dir.IsDir() || path == "" {
		return usagef("%q is not a file in a directory that exists", path)
	}
	return nil
}

// canAsk reports whether a form can be drawn and answered.
func (a *app) canAsk() bool {
	return ui.IsTerminal(a.stdin) && ui.IsTerminal(a.stderr) && os.Getenv("TERM") != "dumb"
}

// readCloud returns what the cloud offers, and the Magnum template if one was asked for.
func (a *app) readCloud(ctx context.Context, o *initOptions) (offer openstack.Offer, template *scaffold.Template, err error) {
	ctx, stop := a.watch(ctx, "init")
	defer stop()
	cloud, err := a.logInAsking(ctx, &o.where)
	if err != nil {
		return offer, nil, err
	}
	if o.template != "" {
		found, err := magnum.New(cloud.Session).Template(ctx, o.template)
		if err != nil {
			return offer, nil, engine.Refuse(err)
		}
		if template, err = scaffold.ImportTemplate(found); err != nil {
			return offer, nil, err
		}
	}
	offer, err = cloud.Offer(ctx)
	return offer, template, err
}

// logInAsking asks which cloud is meant if that is open.
func (a *app) logInAsking(ctx context.Context, where *api.OpenStack) (*openstack.Cloud, error) {
	cloud, err := openstack.Connect(ctx, *where)
	if several, ok := errors.AsType[login.UnnamedError](err); ok {
		if !a.canAsk() {
			return nil, usagef("--cloud is needed without a terminal; the choices are %s", strings.Join(several.Clouds, ", "))
		}
		if err := a.ask(ctx, []scaffold.Question{scaffold.CloudQuestion(several.Clouds, &where.Cloud)}); err != nil {
			return nil, err
		}
		return openstack.Connect(ctx, *where)
	}
	return cloud, err
}

// complete checks the answers that flags gave, and gets the others.
func (a *app) complete(ctx context.Context, offer openstack.Offer, answers *scaffold.Answers) error {
	open, err := scaffold.Open(scaffold.Questions(offer, answers))
	if !a.canAsk() {
		err = errors.Join(err, scaffold.Assume(open))
	}
	switch {
	case err != nil:
		return usageError{err}
	case !a.canAsk() || len(open) == 0:
		return nil
	}
	a.note("The cluster is for the project %s.", ui.OneLine(offer.ProjectName))
	return a.ask(ctx, open)
}
