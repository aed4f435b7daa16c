package hosts

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"

	"golang.org/x/sync/errgroup"

	"kubestead/internal/facts"
	"kubestead/internal/host"
)

// A cluster's marks on a host. Later releases must go on reading them.
const (
	marksDir    = "/var/lib/kubestead/marks"
	claimFile   = marksDir + "/claim.json"
	recordFile  = marksDir + "/record.json"
	joinedFile  = marksDir + "/joined"
	leavingFile = marksDir + "/leaving"
	marksFormat = 1
)

// claim says whose a host is, and what cannot change while it is.
type claim struct {
	Format       int          `json:"format"`
	Cluster      string       `json:"cluster"`
	UID          string       `json:"uid"`
	Node         string       `json:"node"`
	ControlPlane bool         `json:"controlPlane,omitempty"`
	Addresses    []netip.Addr `json:"addresses"`
	ProviderID   string       `json:"providerID,omitempty"`
	// Endpoint is the API's, as nodes reach it. It is empty beside servers, where the cloud holds it.
	Endpoint string `json:"endpoint,omitempty"`
}

// storedRecord is a host's copy. One that was away may have an old one, so the highest revision counts.
type storedRecord struct {
	Revision int          `json:"revision"`
	Record   facts.Record `json:"record"`
}

func (h *Host) readMarks(ctx context.Context) error {
	found, err := h.Conn.Ask(ctx, host.Questions{
		claimFile: "cat " + claimFile, recordFile: "cat " + recordFile, joinedFile: "ls " + joinedFile, leavingFile: "ls " + leavingFile,
	})
	if err != nil || found[claimFile] == "" {
		return err
	}
	return h.takeMarks(found)
}

func (h *Host) takeMarks(found map[string]string) error {
	h.claim = new(claim)
	for file, into := range map[string]any{claimFile: h.claim, recordFile: &h.record} {
		if err := json.Unmarshal([]byte(found[file]), into); err != nil {
			return fmt.Errorf("%s is damaged: %w", file, err)
		}
	}
	if h.claim.Format != marksFormat {
		return fmt.Errorf("%s has format %d, and this release reads format %d; use a newer kubestead", claimFile, h.claim.Format, marksFormat)
	}
	h.Machine.Joined, h.Machine.Leaving = found[joinedFile] != "", found[leavingFile] != ""
	return nil
}

// Claimed reports whether the host is any cluster's.
func (h *Host) Claimed() bool { return h.claim != nil }

// BelongsTo reports whether the host is that of the cluster with this record.
func (h *Host) BelongsTo(record facts.Record) bool {
	return h.claim != nil && h.claim.UID == record.UID
}

// Record returns the newest copy of the record of the first cluster of that name which the hosts know.
func (all Hosts) Record(cluster string) (_ facts.Record, exists bool) {
	newest := all.newest(cluster)
	return newest.Record, newest.Revision > 0
}

func (all Hosts) newest(cluster string) (newest storedRecord) {
	for _, h := range all {
		if h.claim != nil && h.claim.Cluster == cluster && h.record.Revision > newest.Revision && (newest.Revision == 0 || h.BelongsTo(newest.Record)) {
			newest = h.record
		}
	}
	return newest
}

// Keeper writes a cluster's marks during one run.
type Keeper struct {
	all     Hosts
	cluster string
	stored  storedRecord
}

// Keeper starts from the given record, which is the stored one if there is any.
func (all Hosts) Keeper(cluster string, record facts.Record) *Keeper {
	return &Keeper{all, cluster, storedRecord{max(1, all.newest(cluster).Revision), record}}
}

// Claim runs the script first on a host, and then marks the host as the cluster's.
func (k *Keeper) Claim(ctx context.Context, h *Host, endpoint string, first *host.Script) error {
	m := h.Machine
	mark := claim{marksFormat, k.cluster, k.stored.Record.UID, m.Name, h.controlPlane(), m.Addresses, m.ProviderID, endpoint}
	s := new(host.Script).Set("uid", mark.UID).Shell(`if [ -e ` + claimFile + ` ] && ! grep -qF "\"$uid\"" ` + claimFile + `; then
	echo "another cluster has just claimed it" >&2; exit 1
fi`)
	_, err := h.Conn.Run(ctx, s.Shell(first.String()).Shell(outsideLedger).Write(jsonFile(recordFile, k.stored), jsonFile(claimFile, mark)))
	return err
}

// outsideLedger keeps the marks from being undone with the rest: they go last, by Release.
const outsideLedger = `own() { :; }`

// SaveRecord replaces the record on each of the file's hosts that has answered. Calls must not overlap.
func (k *Keeper) SaveRecord(ctx context.Context, record facts.Record) error {
	k.stored = storedRecord{k.stored.Revision + 1, record}
	var group errgroup.Group
	for _, h := range k.all.usable() {
		group.Go(func() error {
			if err := h.write(ctx, jsonFile(recordFile, k.stored)); err != nil {
				return fmt.Errorf("%s: %w", h, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// MarkJoined notes that the host has been a node.
func (h *Host) MarkJoined(ctx context.Context) error {
	return h.write(ctx, host.File{Path: joinedFile, Mode: 0o644})
}

// MarkLeaving notes that the host must be reset before it can be a node again.
func (h *Host) MarkLeaving(ctx context.Context) error {
	return h.write(ctx, host.File{Path: leavingFile, Mode: 0o644})
}

// Release runs a reset and then, if that has gone well, takes the cluster's marks off the host.
func (h *Host) Release(ctx context.Context, reset *host.Script) error {
	if err := h.MarkLeaving(ctx); err != nil {
		return err
	}
	s := new(host.Script).Shell(reset.String()).Command("mv", marksDir, marksDir+".old").Command("rm", "-r", marksDir+".old")
	_, err := h.Conn.Run(ctx, s.Shell(`rmdir /var/lib/kubestead 2>/dev/null || true`))
	return err
}

func (h *Host) write(ctx context.Context, file host.File) error {
	_, err := h.Conn.Run(ctx, new(host.Script).Shell(outsideLedger).Write(file))
	return err
}

func jsonFile(path string, content any) host.File {
	text, _ := json.MarshalIndent(content, "", "  ") // plain data
	return host.File{Path: path, Mode: 0o644, Content: string(text) + "\n"}
}
