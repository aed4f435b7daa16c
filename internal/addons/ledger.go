package addons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

const (
	secretsPath  = "/api/v1/namespaces/kube-system/secrets"
	ledgerPrefix = "kubestead-addon-"
	ledgerType   = "kubestead/addon"
	ledgerKey    = "ledger.json"
	// parallelReads is a small part of the streams that one connection to an API server allows.
	parallelReads = 16
)

// ledger is what the cluster remembers of an add-on. It is a Secret, since a
// password among a chart's values could be guessed from their digest.
type ledger struct {
	Name string `json:"name"`
	// Settings is a digest, and is empty until all Objects have been applied.
	Settings string           `json:"settings,omitempty"`
	Objects  []kubeclient.Ref `json:"objects"`
	// Dropped were once among Objects, and are still to be pruned.
	Dropped []kubeclient.Ref `json:"dropped,omitempty"`
	// Installed says that it has been applied in full at least once.
	Installed bool     `json:"installed,omitempty"`
	Chart     chartPin `json:"chart,omitzero"`
}

// chartPin keeps a downloaded chart at the version that it first resolved to, until the file asks for another.
type chartPin struct {
	Asked   string `json:"asked"`
	Version string `json:"version"`
}

func ledgerPath(name string) string { return secretsPath + "/" + ledgerPrefix + name }

func (l *ledger) write(ctx context.Context, c *kubeclient.Client) error {
	return c.Apply(ctx, ledgerPath(l.Name), []byte(toJSON(corev1.Secret{
		APIVersion: "v1", Kind: "Secret",
		Name: ledgerPrefix + l.Name,
		Type: ledgerType,
		Data: map[string][]byte{ledgerKey: []byte(toJSON(l))},
	})))
}

// readLedgers returns them by their add-ons' names.
func readLedgers(ctx context.Context, c *kubeclient.Client) (map[string]*ledger, error) {
	list, err := c.Get[corev1.SecretList](ctx, secretsPath+"?fieldSelector=type%3D"+ledgerType)
	ledgers := map[string]*ledger{}
	for _, secret := range list.Items {
		l := new(ledger)
		if err := json.Unmarshal(secret.Data[ledgerKey], l); err != nil {
			return nil, fmt.Errorf("the Secret kube-system/%s is damaged: %w; delete it, and apply writes it again", secret.Name, err)
		}
		ledgers[l.Name] = l
	}
	return ledgers, err
}

// State is what a cluster has of its add-ons.
type State struct {
	// Workloads are those of every add-on that was applied.
	Workloads []kubeclient.Workload
	// Login is the one that the cluster uses for its cloud, or nil.
	Login *facts.CloudLogin

	ledgers map[string]*ledger
	// missing has, for each add-on that lacks any, the first object that has been deleted.
	missing map[string]kubeclient.Ref
}

// Observe reads a cluster's State.
func Observe(ctx context.Context, c *kubeclient.Client) (*State, error) {
	ledgers, err := readLedgers(ctx, c)
	if err != nil {
		return nil, err
	}
	s := &State{ledgers: ledgers, missing: map[string]kubeclient.Ref{}}
	for _, name := range slices.Sorted(maps.Keys(ledgers)) {
		workloads, missing, err := ledgers[name].inspect(ctx, c)
		if err != nil {
			return nil, err
		}
		s.Workloads = append(s.Workloads, workloads...)
		if len(missing) > 0 {
			s.missing[name] = missing[0]
		}
	}
	s.Login, err = readLogin(ctx, c)
	return s, err
}

// inspect returns the state of an add-on's workloads, and those of its objects that are gone.
func (l *ledger) inspect(ctx context.Context, c *kubeclient.Client) (workloads []kubeclient.Workload, missing []kubeclient.Ref, _ error) {
	found := make([]kubeclient.Workload, len(l.Objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, ref := range l.Objects {
		group.Go(func() (err error) {
			switch kind := ref.GroupKind(); {
			case ref.IsWorkload():
				found[i], err = c.Workload(ctx, ref)
			case kind == "Job.batch" || kind == "Pod": // these end and are cleared away
				found[i].Present = true
			default:
				_, metadata, failed := look(ctx, c, ref)
				// A broken extension of the API must not hide the rest of the cluster.
				found[i].Present = metadata != nil || failed != nil
			}
			return err
		})
	}
	err := group.Wait()
	for i, ref := range l.Objects {
		if ref.IsWorkload() {
			workloads = append(workloads, found[i])
		}
		if !found[i].Present {
			missing = append(missing, ref)
		}
	}
	return workloads, missing, err
}

// look returns an object's path and metadata. That is nil if the object, or its whole kind, is gone.
func look(ctx context.Context, c *kubeclient.Client, ref kubeclient.Ref) (string, *metav1.ObjectMeta, error) {
	at, _, err := c.Locate(ctx, ref)
	if errors.Is(err, kubeclient.ErrUnknownKind) {
		return "", nil, nil
	} else if err != nil {
		return "", nil, err
	}
	metadata, err := c.Metadata(ctx, at)
	return at, metadata, err
}
