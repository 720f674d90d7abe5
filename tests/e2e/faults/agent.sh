#!/bin/bash
# The fault test's agent. It names each commit once it is made, and leaves some work uncommitted.
set -euo pipefail
task=$SANDBOX_TASK_ID

echo "starting on $task"
mkdir -p work
psql -qc "insert into visits values ('$task')"
echo "first half" >"work/$task"
# So that a second try has something to commit too.
try=$(date +%s%N)
echo "$try" >>"work/$task.tries"
# Every other task writes this file anew, so those conflict when they run side by side, and a retry resolves that.
if ((${task#t} % 2)); then echo "$task" >work/latest; fi
git add work
git commit -qm "Begin $task"
echo "made commit $(git rev-parse HEAD) for $task at $try"
sleep 0.4
curl --silent --show-error --max-time 5 --output /dev/null http://proxy:3128
echo "second half" >>"work/$task"
echo "handing over $task"
echo '<promise>DONE</promise>'
