package host

// Mounts is shell code that defines two functions. `unmount DIR` detaches all that
// is mounted below a directory. `empty DIR` deletes what is in one, but nothing at
// or beyond a mount point below it, even one of the same file system.
const Mounts = `mounts_below() {
	cut -d' ' -f5 /proc/self/mountinfo | sed 's/\\/\\0/g' | while IFS= read -r point; do
		point=$(printf %b "$point")
		case $point in "$1"/*) printf '%s\n' "$point" ;; esac
	done
}
unmount() {
	[ -d "$1" ] || return 0
	mounts_below "$(readlink -f "$1")" | sort -r | while IFS= read -r point; do umount "$point" 2>/dev/null || umount -l "$point" 2>/dev/null || true; done
}
empty() (
	[ -d "$1" ] || exit 0
	dir=$(readlink -f "$1")
	mounts="
$(mounts_below "$dir")
"
	for entry in "$dir"/* "$dir"/.[!.]* "$dir"/..?*; do
		case $mounts in
		*"
$entry
"*) ;;
		*"
$entry/"*) empty "$entry" ;;
		*) [ "${entry##*/}" = lost+found ] || rm -rf --one-file-system "$entry" ;;
		esac
	done
)`
