package ansible

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"kubestead/api"
	"kubestead/internal/cluster"
	"kubestead/internal/engine"
	"kubestead/internal/formats"
	"kubestead/internal/home"
	"kubestead/internal/openstack"
	"kubestead/internal/yamldoc"
)

func clusterModule() *module {
	return &module{logLevel: "INFO", run: runCluster, parameters: withCommon([]parameter{
		{name: "src"}, {name: "definition"}, {name: "patch"}, {name: "until"}, {name: "kubeconfig"}, {name: "refresh", read: boolean},
		{name: "delete_volumes", read: boolean}, {name: "accept_new_host_keys", read: boolean},
	}...)}
}

type clusterOptions struct {
	Source            string `json:"src"`
	Patch             string `json:"patch"`
	Until             string `json:"until"`
	Kubeconfig        string `json:"kubeconfig"`
	Refresh           bool   `json:"refresh"`
	DeleteVolumes     bool   `json:"delete_volumes"`
	AcceptNewHostKeys bool   `json:"accept_new_host_keys"`
}

func (t *task) readClusterOptions() (o clusterOptions, _ error) {
	problems, _ := decode(t.values, &o, false)
	switch inline := t.values.Get("definition") != nil; {
	case inline && o.Source != "":
		problems.Add("", "parameters are mutually exclusive: src, definition")
	case !inline && o.Source == "" && (!t.absent() || t.Name == ""):
		problems.Add("", "one of src and definition is required, or name with state: absent")
	}
	if o.Until != "" && o.Until != "infrastructure" {
		problems.Add("", "value of until must be one of: infrastructure, got: %s", o.Until)
	}
	if o.Kubeconfig != "" && o.Until != "" {
		problems.Add("kubeconfig", "there is none yet with until: infrastructure")
	}
	if t.Timeout != nil && *t.Timeout < 1 {
		problems.Add("timeout", "must be at least 1 second")
	}
	dir, _ := os.UserHomeDir() // Without one, a path stays as typed.
	o.Source, o.Patch, o.Kubeconfig = home.Expand(o.Source, dir), home.Expand(o.Patch, dir), home.Expand(o.Kubeconfig, dir)
	return o, problems.Err()
}

// loadCluster reads the definition as it would a file. A cluster that is to go needs no more than a name.
func (t *task) loadCluster(o clusterOptions) (*formats.Document, error) {
	source := formats.Source{File: o.Source, Patch: o.Patch, Cluster: t.Name}
	switch definition := t.values.Get("definition"); {
	case definition.Is(yamldoc.Scalar):
		source.File, source.Stdin = "-", bytes.NewReader([]byte(definition.Text))
	case definition != nil:
		data, err := json.Marshal(t.arguments["definition"])
		if err != nil {
			return nil, err
		}
		source.File, source.Stdin = "-", bytes.NewReader(data)
	case o.Source == "":
		return &formats.Document{Cluster: &api.Cluster{Metadata: api.Metadata{Name: t.Name}}}, nil
	}
	return formats.Load(source)
}

func runCluster(ctx context.Context, t *task) error {
	o, err := t.readClusterOptions()
	if err != nil {
		return err
	}
	if t.Wait != nil && !*t.Wait {
		t.warn("wait: false has no effect here: no service goes on with the work once this module has ended")
	}
	if t.Timeout != nil {
		limit := time.Duration(*t.Timeout) * time.Second
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the timeout of %s has passed; run the task again to go on", limit))
		defer cancel()
	}
	document, err := t.loadCluster(o)
	if err == nil {
		err = t.changeCluster(ctx, document, o)
	}
	if problems, ok := errors.AsType[api.Problems](err); ok {
		if document != nil && document.Object != nil {
			problems = document.Locate(problems)
		}
		for i, p := range problems {
			if p.File == "<stdin>" { // Its lines are ours, not the play's.
				problems[i].File, problems[i].Line = "definition", 0
			}
		}
		return problems
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// errChecked ends a run in check mode, where a real one would be given leave to start.
var errChecked = errors.New("check mode")

func (t *task) changeCluster(ctx context.Context, document *formats.Document, o clusterOptions) error {
	for _, note := range document.Notes {
		t.warn(note.String())
	}
	where := &document.Cluster.Spec.OpenStack
	where.Cloud, where.Region = cmp.Or(t.cloudName(), where.Cloud), cmp.Or(t.Region, where.Region)
	c, err := cluster.Open(ctx, document.Cluster)
	if err != nil {
		return err
	}
	defer c.Close()
	// To trust a key writes it to known_hosts, which check mode must not.
	if o.AcceptNewHostKeys && !t.checkMode {
		c.TrustNewHostKeys(func(_ context.Context, name, fingerprint string) (bool, error) {
			t.warn(fmt.Sprintf("%s is new, and is now known by its key %s", name, fingerprint))
			return true, nil
		})
	}

	consent := cluster.Consent{Approve: func(plan *cluster.Plan) error {
		t.warn(plan.Warnings...)
		if err := t.approve(plan.Changes); err != nil {
			return err
		}
		t.showDiff(changesInDiff(plan.Changes))
		if t.checkMode {
			return errChecked
		}
		return nil
	}}
	var result *cluster.Result
	if t.absent() {
		result, err = c.Destroy(ctx, openstack.TeardownOptions{DeleteVolumes: o.DeleteVolumes}, consent)
	} else {
		result, err = c.Apply(ctx, cluster.Scope{InfrastructureOnly: o.Until != "", Refresh: o.Refresh}, consent)
	}
	if errors.Is(err, errChecked) {
		return nil
	}
	if err != nil {
		return err
	}
	if t.absent() {
		for _, kept := range result.Kept {
			t.warn(kept.String())
		}
		return nil
	}
	view := asMap(result)
	delete(view, "changes")
	t.result["cluster"] = view
	return t.writeKubeconfig(result, o.Kubeconfig)
}

// writeKubeconfig renews the certificate on each run. Only a new file counts as a change.
func (t *task) writeKubeconfig(result *cluster.Result, path string) error {
	if path == "" {
		return nil
	}
	if _, err := os.Stat(path); err != nil {
		t.result["changed"] = true
	}
	if t.checkMode {
		return nil
	}
	fresh, err := result.Kubeconfig(cluster.KubeconfigTTL)
	if err != nil {
		return err
	}
	return t.saveKubeconfig(fresh, path)
}

// changesInDiff has a line for each thing that a plan touches.
func changesInDiff(changes []engine.Change) (before, after string) {
	for _, c := range changes {
		thing := c.Kind + " " + c.Name
		if c.Action != engine.Create {
			before += thing + "\n"
		}
		if c.Action != engine.Delete {
			after += fmt.Sprintf("%s: %s\n", thing, cmp.Or(c.Detail, string(c.Action)))
		}
	}
	return before, after
}
