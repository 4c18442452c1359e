#!/usr/bin/env bash
# The safe baseline. Each task gets a new worktree and is gated there; landing takes one lock, under which the task is
# rebased and, if the branch has moved, gated again. One try per task.
# Usage, in a clone whose BACKLOG.md has lines that end in id:<name>: serial-lander.sh LANES BUILDER GATE
lanes=$1 builder=$2 gate=$3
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

work() {
  for id in $(sed -n 's/^- \[ \] .* id://p' BACKLOG.md); do
    [ ! -d "$scratch/$id.taken" ] && mkdir "$scratch/$id.taken" 2>/dev/null || continue
    start=$(git rev-parse origin/main)
    git worktree add -q --detach "$scratch/$id" "$start" && (
      cd "$scratch/$id" && echo "Write $id" | "$builder" && sh -c "$gate" && flock 9 && deliver "$id" "$start"
    ) 9>"$scratch/lock"
  done
}

for _ in $(seq "$lanes"); do work & done
wait
