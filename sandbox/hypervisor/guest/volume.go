package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// Volume is a block device beside a guest's root disk.
type Volume struct {
	// Serial names its file too, so its content follows it from guest to guest.
	Serial string
	// Device is a name in /dev.
	Device string
	Bytes  int64
}

// link is the name that udev would give a virtio disk, whose serial number has room for 20 characters.
func (v Volume) link() string { return fmt.Sprintf("disk/by-id/virtio-%.20s", v.Serial) }

// bay holds a guest's volumes. Each is a loop device that the kernel frees when its last user has gone,
// so none outlives the sandbox, however that ends.
type bay struct {
	dir string

	mu     sync.Mutex
	wanted []Volume
	// dev is the guest's /dev, and nil while it is off.
	dev     *os.Root
	plugged map[string]*loop
}

type loop struct {
	Volume
	device *os.File
}

func (s Site) volumeDir() string { return filepath.Join(s.Dir, "volumes") }

// DiscardVolumes deletes the content of all volumes but these.
func (s Site) DiscardVolumes(but []string) error {
	files, err := os.ReadDir(s.volumeDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		if !slices.Contains(but, file.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(s.volumeDir(), file.Name())))
		}
	}
	return err
}

// SetVolumes plugs in exactly these, now or at the next boot.
func (g *Guest) SetVolumes(volumes []Volume) error {
	g.bay.mu.Lock()
	defer g.bay.mu.Unlock()
	g.bay.wanted = volumes
	return g.bay.settle()
}

func (b *bay) powerOn(pid int) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.dev, err = os.OpenRoot(fmt.Sprintf("/proc/%d/root/dev", pid)); err != nil {
		return err
	}
	b.plugged = map[string]*loop{}
	return b.settle()
}

func (b *bay) powerOff() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for l := range maps.Values(b.plugged) {
		l.device.Close()
	}
	if b.dev != nil {
		b.dev.Close()
	}
	b.dev, b.plugged = nil, nil
}

func (b *bay) settle() error {
	if b.dev == nil {
		return nil
	}
	var errs []error
	for serial, l := range b.plugged {
		if !slices.ContainsFunc(b.wanted, func(v Volume) bool { return v.Serial == serial && v.Device == l.Device }) {
			errs = append(errs, b.dev.RemoveAll(l.link()), b.dev.RemoveAll(l.Device), l.device.Close())
			delete(b.plugged, serial)
		}
	}
	for _, v := range b.wanted {
		if err := b.plug(v); err != nil {
			errs = append(errs, fmt.Errorf("the volume %s: %w", v.Serial, err))
		}
	}
	return errors.Join(errs...)
}

func (b *bay) plug(v Volume) error {
	l := b.plugged[v.Serial]
	if l != nil && l.Volume == v {
		return nil
	}
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return err
	}
	content, err := os.OpenFile(filepath.Join(b.dir, v.Serial), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := content.Truncate(v.Bytes); err != nil {
		return err
	}
	if l != nil {
		l.Volume = v
		return unix.IoctlSetInt(int(l.device.Fd()), unix.LOOP_SET_CAPACITY, 0)
	}
	device, err := b.newLoop(v.Device, content)
	for errors.Is(err, unix.EBUSY) { // Somebody else took the free one first.
		device, err = b.newLoop(v.Device, content)
	}
	if err != nil {
		return err
	}
	b.plugged[v.Serial] = &loop{v, device}
	return errors.Join(b.dev.MkdirAll(filepath.Dir(v.link()), 0o755), b.dev.Symlink("../../"+v.Device, v.link()))
}

// newLoop makes a loop device, whose only node is in the guest's /dev.
func (b *bay) newLoop(name string, content *os.File) (*os.File, error) {
	control, err := os.Open("/dev/loop-control")
	if err != nil {
		return nil, err
	}
	defer control.Close()
	number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	if err != nil {
		return nil, err
	}
	// The minor number depends on how many partitions the module allows.
	numbers, err := os.ReadFile(fmt.Sprintf("/sys/block/loop%d/dev", number))
	if err != nil {
		return nil, err
	}
	var major, minor uint32
	if _, err := fmt.Sscanf(string(numbers), "%d:%d", &major, &minor); err != nil {
		return nil, err
	}
	dev, err := b.dev.Open(".")
	if err != nil {
		return nil, err
	}
	defer dev.Close()
	if err := unix.Mknodat(int(dev.Fd()), name, unix.S_IFBLK|0o600, int(unix.Mkdev(major, minor))); err != nil {
		return nil, err
	}
	device, err := b.dev.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, b.dev.Remove(name))
	}
	config := unix.LoopConfig{Fd: uint32(content.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	if err := unix.IoctlLoopConfigure(int(device.Fd()), &config); err != nil {
		return nil, errors.Join(err, device.Close(), b.dev.Remove(name))
	}
	return device, nil
}
