// `land` of uncommitted work in a worktree, against `apply` of the same kind of change.
import path from "node:path";
import { Sandbox } from "../lib/sandbox.mjs";
import { changesIn } from "./changes.mjs";
import { atMost } from "./report.mjs";
import { age } from "./repositories.mjs";
import { assertExit, mfcChecked, shell } from "./sides.mjs";
import assert from "node:assert/strict";

export async function land({ source, home, race }) {
  const repo = source.open();
  const changes = changesIn(repo);
  const work = new Sandbox(path.join(home, `work-${source.size}`));
  assertExit(repo.mfc(["start", "bench-work", "--path", work.root]));
  age(work);
  const landing = () => {
    work.git("merge", "-q", "--ff-only", repo.head());
    const change = changes.next();
    work.git("apply", change.patch);
    return {
      run: () => shell(work, "git mfc land --check true"),
      verify(outcome) {
        assertExit(outcome);
        change.assertLanded();
        assert.deepEqual([work.head(), work.git("--no-optional-locks", "status", "--porcelain")], [repo.head(), ""]);
      },
    };
  };
  try {
    const [mfc, other] = await race(landing, mfcChecked(changes));
    return [{ title: "`land --check true`", mfc, against: "`apply --check true`", other, target: atMost(1.5) }];
  } finally {
    repo.git("worktree", "remove", "--force", work.root);
    repo.git("branch", "-qD", "bench-work");
  }
}
