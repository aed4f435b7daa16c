# kube-router and the CSI node registrar. Hardly any of their libraries' code runs, so that is not worth optimizing.
out=$PWD
cd "$SCRATCH/files"
mv tools.mod go.mod
mv tools.sum go.sum
CGO_ENABLED=0 GOGC=400 GOWORK=off go build -o "$out/" -buildvcs=false -tags grpcnotrace \
	-gcflags={k8s.io,go.opentelemetry.io,go.uber.org,google.golang.org,github.com/{aws,moby,osrg,prometheus}}'/...=-dwarf=false -N -l' -ldflags='-s -w' tool
