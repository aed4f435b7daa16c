# flannel, kube-router and the CSI node registrar. flannel's UDP back end needs cgo.
# Hardly any of their libraries' code runs, so that is not worth optimizing.
out=$PWD
cd "$SCRATCH/files"
mv tools.mod go.mod
mv tools.sum go.sum
CGO_ENABLED=1 GOGC=400 GOWORK=off go build -o "$out/" -buildvcs=false -tags netgo,osusergo,grpcnotrace \
	-gcflags={k8s.io,go.opentelemetry.io,go.uber.org,google.golang.org,github.com/{aws,moby,osrg,prometheus,tencentcloud}}'/...=-dwarf=false -N -l' \
	-ldflags="-s -w -extldflags=-static -X github.com/flannel-io/flannel/pkg/version.Version=v$FLANNEL_VERSION" tool
