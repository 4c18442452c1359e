#!/usr/bin/env bash
# The safe baseline. Each task gets a new worktree and is gated there; landing takes one lock, under which the task is
# rebased and, if the branch has moved, gated again. A task that fails or conflicts starts anew, until it has had TRIES.
# Usage, in a clone whose BACKLOG.md has lines that end in id:<name>: serial-lander.sh LANES BUILDER GATE [SETUP TRIES]
lanes=$1 builder=$2 gate=$3 setup=$4 tries=${5:-1}
top=$PWD scratch=$PWD/.git/serial
mkdir -p "$scratch"
git fetch -q origin

deliver() {
  local id=$1 start=$2
  git fetch -q origin || return
  [ "$(git rev-parse origin/main)" = "$start" ] || { git rebase -q origin/main && sh -c "$gate"; } || return
  sed -i "/ id:$id\$/s/\[ \]/[x]/" BACKLOG.md
  git commit -q --amend --no-edit BACKLOG.md && git push -q origin HEAD:main || return
  git -C "$top" worktree remove --force "$PWD"
}

attempt() {
  local id=$1 folder=$2 start
  start=$(git rev-parse origin/main)
  git worktree add -q --detach "$folder" "$start" && (
    cd "$folder" && { [ -z "$setup" ] || sh -c "$setup"; } && echo "Write $id" | "$builder" && sh -c "$gate" &&
      flock 9 && deliver "$id" "$start"
  ) 9>"$scratch/lock"
}

# Sets `id` to the first task that may start. It is empty if all that are left wait for others.
take() {
  local words word status=1
  while read -ra words; do
    id=${words[-1]#id:}
    [ ! -d "$scratch/$id.taken" ] || continue
    status=0
    for word in "${words[@]}"; do [[ $word != after:* || -e $scratch/${word#after:}.ended ]] || continue 2; done
    mkdir "$scratch/$id.taken" 2>/dev/null && return
  done <BACKLOG.md
  id=
  return $status
}

work() {
  while take; do
    [ -n "$id" ] || { sleep 0.2; continue; }
    for ((try = 1; try <= tries; try++)); do attempt "$id" "$scratch/$id.$try" && break; done
    : >"$scratch/$id.ended"
  done
}

for _ in $(seq "$lanes"); do work & done
wait
