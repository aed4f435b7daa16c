package guest

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// The parts of a guest's directory.
const (
	consoleFile = "console.log"
	upperDir    = "upper"
	workDir     = "work"
	rootDir     = "root"
	driveDir    = "config-drive"
	// These two are bound into /var/lib: an overlay cannot sit on an overlay, and a kubelet wants a real device.
	containerdDir = "containerd"
	kubeletDir    = "kubelet"
)

// Disk is what a guest's disk starts as.
type Disk struct {
	// Layers are the image's overlay directories, top first.
	Layers []string
	// Seed fills /var/lib/containerd.
	Seed     func(dir string) error
	MetaData MetaData
	UserData []byte
}

// MetaData is the config drive's meta_data.json.
type MetaData struct {
	UUID             string            `json:"uuid"`
	Name             string            `json:"name"`
	Hostname         string            `json:"hostname"`
	AvailabilityZone string            `json:"availability_zone"`
	ProjectID        string            `json:"project_id"`
	LaunchIndex      int               `json:"launch_index"`
	Meta             map[string]string `json:"meta,omitempty"`
	PublicKeys       map[string]string `json:"public_keys,omitempty"`
}

func (d Disk) create(dir string) error {
	drive := filepath.Join(driveDir, "openstack", "latest")
	for _, sub := range []string{upperDir, rootDir, containerdDir, kubeletDir, drive} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o755); err != nil {
			return err
		}
	}
	metaData, err := json.Marshal(d.MetaData)
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{"meta_data.json": metaData, "user_data": d.UserData} {
		if len(content) > 0 {
			if err := os.WriteFile(filepath.Join(dir, drive, name), content, 0o644); err != nil {
				return err
			}
		}
	}
	return d.Seed(filepath.Join(dir, containerdDir))
}
