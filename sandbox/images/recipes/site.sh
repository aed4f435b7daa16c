# root/ is the layer that makes stock Debian a cloud image that boots in a container.
mount_guest "$PWD/root" "$DEBIAN/root"
cp -r --no-preserve=mode "$SCRATCH/files/." "$guest"
echo "deb [trusted=yes] http://$APT_HOST/ ./" >"$guest/etc/apt/sources.list"

# Nothing of the build machine, and nothing that two guests must not share.
rm -f "$guest"/etc/ssh/ssh_host_* "$guest"/var/lib/dbus/machine-id "$guest"/etc/{machine-id,resolv.conf,hostname}
touch "$guest"/etc/{machine-id,resolv.conf}
echo debian >"$guest/etc/hostname"

# These would act on the host's kernel, or only slow the boot.
in_guest systemctl mask \
	systemd-{binfmt,modules-load,udevd,udev-trigger,timesyncd,random-seed,pstore}.service \
	systemd-journald-audit.socket proc-sys-fs-binfmt_misc.{automount,mount} \
	sys-kernel-{debug,tracing,config}.mount sys-fs-fuse-connections.mount dev-hugepages.mount \
	getty.target console-getty.service networking.service cloud-init-hotplugd.socket \
	{apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim}.timer

# Otherwise each guest would compile what the packages left uncompiled, on every first boot.
in_guest python3 -m compileall -q /usr/lib/python3 /usr/lib/python3.11
