#!/bin/sh
# Runs a command with an empty environment and no network but loopback, so that no CLI can reach a real service.
set -eu
clean='ip link set lo up && exec "$@"'
export PATH="$PATH:/usr/sbin:/sbin"
if [ "$(id -u)" = 0 ]; then
  exec env -i PATH="$PATH" SEED="${SEED:-1}" unshare --net sh -c "$clean" sh "$@"
fi
# Only a root can bring loopback up; the inner namespace gives the user their own id back.
exec env -i PATH="$PATH" SEED="${SEED:-1}" unshare --net --map-root-user sh -c "$clean" sh \
  unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
