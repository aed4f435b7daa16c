// Package ansible is the binary's side of the collection kubestead.cloud. Each module there is a script
// that hands its file of arguments to Run. The work is done by packages managed and cluster.
package ansible

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	config "k8s.io/client-go/tools/clientcmd/api"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
	"kubestead/internal/yamldoc"
)

const collection = "kubestead.cloud"

type module struct {
	parameters []parameter
	// logLevel is the default of sdk_log_level.
	logLevel string
	// defaultInterface, if set, is stronger than the one in clouds.yaml, as in the modules that ours replace.
	defaultInterface string
	run              func(context.Context, *task) error
}

func modules() map[string]*module {
	return map[string]*module{
		"coe_cluster_template": templateModule(),
		"coe_cluster":          magnumClusterModule(),
		"cce_cluster_node":     nodeModule(),
		"cluster":              clusterModule(),
	}
}

// Result is what a module prints.
type Result map[string]any

// Failed reports whether the task did.
func (r Result) Failed() bool { return r["failed"] == true }

// SaveKubeconfig adds a cluster to a kubeconfig file.
type SaveKubeconfig func(fresh *config.Config, path string) error

// task is one run of a module.
type task struct {
	name   string
	module *module
	// arguments are as Ansible gave them, and values the same by their main names, converted.
	arguments map[string]any
	values    *yamldoc.Node
	common
	checkMode, diffMode bool
	saveKubeconfig      SaveKubeconfig

	// secrets are kept out of all messages.
	secrets []string
	log     *slog.Logger
	result  Result

	// progressed says that a step has, or may have, taken effect.
	progressed atomic.Bool
	mu         sync.Mutex
	warnings   []string
}

// Run carries out a task. A failure is part of the result.
func Run(ctx context.Context, name string, arguments []byte, save SaveKubeconfig) Result {
	t := &task{name: name, module: modules()[name], saveKubeconfig: save, log: slog.New(slog.DiscardHandler), result: Result{"changed": false}}
	if t.module == nil {
		return Result{"failed": true, "msg": fmt.Sprintf("this kubestead has no module %q; install the collection of the same version", name)}
	}
	if err := t.run(ctx, arguments); err != nil {
		t.result["failed"], t.result["msg"] = true, t.fitToShow(err.Error())
		if refusal, ok := errors.AsType[*rest.Error](err); ok && refusal.Status < http.StatusInternalServerError && !t.progressed.Load() {
			t.result["changed"] = false
			delete(t.result, "changes")
		}
	}
	if len(t.warnings) > 0 {
		t.result["warnings"] = t.warnings
	}
	return t.result
}

func (t *task) run(ctx context.Context, data []byte) error {
	arguments, err := readArguments(data)
	if err != nil {
		return err
	}
	t.arguments = arguments
	t.checkMode, t.diffMode = arguments["_ansible_check_mode"] == true, arguments["_ansible_diff"] == true
	err = t.bind(arguments)
	t.findSecrets()
	if err := errors.Join(err, t.readCommon()); err != nil {
		return err
	}
	closeLog, err := t.openLog()
	if err != nil {
		return err
	}
	defer closeLog()
	if err = t.module.run(t.connected(ctx), t); err != nil {
		t.log.Error(err.Error())
	}
	return err
}

// fitToShow puts a message in the task's terms, and takes its secrets out.
func (t *task) fitToShow(message string) string {
	return t.module.inParameterNames(t.withoutSecrets(message))
}

func (t *task) warn(messages ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, message := range messages {
		if message = t.fitToShow(message); !slices.Contains(t.warnings, message) {
			t.log.Warn(message)
			t.warnings = append(t.warnings, message)
		}
	}
}

// approve records the changes as made, unless they need a consent that the task has not given. To ask for absence is consent.
func (t *task) approve(changes []engine.Change) error {
	var disruptive []string
	shown := make([]engine.Change, len(changes))
	for i, c := range changes {
		if c.Disruption != engine.Harmless {
			disruptive = append(disruptive, strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", c.Action, c.Name, c.Detail), " ()"))
		}
		c.Detail = t.fitToShow(c.Detail)
		shown[i] = c
	}
	if len(disruptive) > 0 && !t.absent() && !t.AllowDisruption {
		return fmt.Errorf("nothing was changed, because this would disrupt the cluster: %s. Set allow_disruption: true to go ahead", strings.Join(disruptive, ", "))
	}
	if len(changes) > 0 {
		t.result["changed"], t.result["changes"] = true, shown
	}
	return nil
}

// showDiff adds a diff to the result, if the play asked for one and something changes.
func (t *task) showDiff(before, after any) {
	if t.diffMode && t.result["changed"] == true {
		t.result["diff"] = map[string]any{"before": before, "after": after}
	}
}
