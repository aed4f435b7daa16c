# The programs of sandbox/tools, in one build.
#  - containerd's releases are built with cgo. Using it for all lets them share compiled packages,
#    and static linking keeps the host's glibc out of the guests.
#  - Most of the time goes into generated API clients, which are not worth optimizing.
out=$PWD
cd "$SCRATCH/files"
mv tools.mod go.mod
mv tools.sum go.sum
CGO_ENABLED=1 GOGC=400 GOWORK=off go build -o "$out/" -buildvcs=false \
	-tags netgo,osusergo,static_build,no_btrfs,no_devmapper,no_zfs,no_aufs,no_tracing,grpcnotrace \
	-gcflags='all=-dwarf=false' \
	-gcflags={k8s.io,sigs.k8s.io/controller-runtime,github.com/{aws,docker/docker,osrg,google/cel-go,tetratelabs}}'/...=-dwarf=false -N -l' \
	-ldflags="-s -w -extldflags=-static
		-X github.com/containerd/containerd/v2/version.Version=v$CONTAINERD_VERSION
		-X k8s.io/cloud-provider-openstack/pkg/version.Version=v$CLOUD_PROVIDER_VERSION" \
	tool
mv "$out/server" "$out/etcd"
