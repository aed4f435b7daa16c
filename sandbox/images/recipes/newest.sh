# Kubernetes' programs and their etcd, from source, for a release that conda-forge lacks.
out=$PWD
cd "$SCRATCH/files"
mv tools.mod go.mod
mv tools.sum go.sum
IFS=. read -r major minor _ <<<"$KUBERNETES_VERSION"
stamps=
for package in k8s.io/{component-base,client-go/pkg}/version; do
	stamps+=" -X $package.gitVersion=v$KUBERNETES_VERSION -X $package.gitMajor=$major -X $package.gitMinor=$minor"
done
CGO_ENABLED=0 GOGC=400 GOWORK=off go build -o "$out/" -buildvcs=false -tags grpcnotrace \
	-gcflags='all=-dwarf=false' \
	-gcflags=k8s.io/{client-go/{applyconfigurations,informers,kubernetes,listers},kubectl}'/...=-dwarf=false -N -l' \
	-ldflags="-s -w $stamps" tool
mv "$out/server" "$out/etcd"
