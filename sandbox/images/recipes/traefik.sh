# Traefik, from conda-forge, less the third of it that is for debuggers.
micromamba create --yes --quiet --prefix "$SCRATCH/conda" --override-channels --channel conda-forge --no-deps traefik="$TRAEFIK_VERSION"
strip -o traefik "$SCRATCH/conda/bin/traefik"
