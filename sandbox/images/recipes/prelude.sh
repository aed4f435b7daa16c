# Comes before every recipe. A recipe runs in the directory that it fills, in mount and
# process namespaces of its own, so that nothing it mounts or starts can outlive it.
# $SCRATCH is for files that are not kept.
set -euo pipefail
umask 022
export LC_ALL=C DEBIAN_FRONTEND=noninteractive PATH="$PATH:/usr/sbin:/sbin"
guest=$SCRATCH/guest

# mount_guest UPPER LOWERS mounts an overlay on $guest. UPPER can later be a lower layer itself.
mount_guest() {
	mkdir -p "$1" "$guest" "$SCRATCH/overlay"
	mount -t overlay overlay -o "lowerdir=$2,upperdir=$1,workdir=$SCRATCH/overlay,index=off,metacopy=off" "$guest"
	mount -t proc proc "$guest/proc"
	mount -t tmpfs tmpfs "$guest/tmp"
	mount --bind /dev/null "$guest/dev/null"
}

in_guest() {
	chroot "$guest" /usr/bin/env -i LC_ALL=C DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin "$@"
}
