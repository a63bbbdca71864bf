// The real `git mfc serve`, with the Claude generator against its stand-in.
import assert from "node:assert/strict";
import { buildRepo, task } from "../support/builds.js";
import { DUMMY_KEY, reply, startClaudeServer, USAGE } from "../support/claude-server.js";
import { create, test } from "../support/repo.js";
import { serve } from "../support/server.js";
import { afterTest } from "../support/suite.js";

test.slow(
  "Claude writes a build that the server starts, and a late answer to its first question is refused",
  async () => {
    const claude = await startClaudeServer(
      reply({ question: "Which colour?" }),
      reply({ question: "May I delete the old data?" }),
      reply({ files: [create("x", "red\n")] }),
    );
    afterTest(() => claude.close());
    const repo = buildRepo(task("T-1", "CREATE", "x"));
    const env = { ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: claude.url };
    const { expect, watch } = await serve(repo, { env });
    const { heard } = await watch();
    const { id } = await expect(202, "POST", "/api/builds", { specPath: "tasks.md" });
    const asked = async () => {
      await heard("build:paused");
      return (await expect(200, "GET", `/api/builds/${id}`)).questionId;
    };
    const answer = (status, questionId, text) =>
      expect(status, "POST", `/api/builds/${id}/answer`, { answer: text, questionId, resume: true });
    const first = await asked();
    await answer(202, first, "red");
    const second = await asked();
    assert.match((await answer(409, first, "yes")).error.message, /asks another question/);
    await answer(202, second, "no");
    await heard("build:completed");

    const { usage, attempts, answers } = await expect(200, "GET", `/api/builds/${id}`);
    assert.deepEqual([repo.read("x"), answers.map((one) => one.answer)], ["red\n", ["red", "no"]]);
    assert.deepEqual(
      attempts.map((attempt) => attempt.usage),
      [USAGE, USAGE, USAGE],
    );
    assert.deepEqual(usage, Object.fromEntries(Object.entries(USAGE).map(([name, count]) => [name, 3 * count])));
    assert.match(JSON.stringify(claude.requests.at(-1).body.messages), /Which colour.*red.*old data.*no/);
  },
);

test.run();
