# The CSI node registrar. Hardly any of its code runs, so none is worth optimizing.
out=$PWD
cd "$SCRATCH/files"
mv tools.mod go.mod
mv tools.sum go.sum
CGO_ENABLED=0 GOGC=400 GOWORK=off go build -o "$out/" -buildvcs=false -tags grpcnotrace \
	-gcflags={k8s.io,go.opentelemetry.io,go.uber.org,google.golang.org,github.com}'/...=-dwarf=false -N -l' -ldflags='-s -w' tool
