// The hooks that the first release installed know no prompts. They, and its records of a turn, must go on working.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { CLIENTS, subjectsOf } from "./agents.js";
import { Repo, scratchFolder, sha256, test } from "../support/repo.js";
import { restoreScene } from "../support/stored-scene.js";

function restore() {
  const box = scratchFolder();
  restoreScene(fs.readFileSync(new URL("../fixtures/format-1/turns.json", import.meta.url), "utf8"), box);
  const repo = new Repo(path.join(box, "repo"));
  // A record is named after an absolute path, which differs from run to run.
  const [session] = fs.readdirSync(repo.path(".git/mfc/guard")).map((name) => repo.path(`.git/mfc/guard/${name}`));
  for (const name of fs.readdirSync(session)) {
    const key = JSON.stringify([name.endsWith(".edit") ? repo.path("a.txt") : repo.root, null]);
    fs.renameSync(path.join(session, name), path.join(session, sha256(key).slice(0, 32) + path.extname(name)));
  }
  return repo;
}

/** Runs the installed command for each event that has one, and gives what the agent is last sent back with. */
function fire(repo, client, events, session = "new") {
  const { hooks } = JSON.parse(repo.read(CLIENTS[client].settings));
  const answers = events.flatMap((event) =>
    (hooks[event.hook_event_name] ?? []).map((entry) => {
      const input = JSON.stringify({ session_id: session, conversation_id: session, cwd: repo.root, ...event });
      const options = { cwd: repo.root, input, encoding: "utf8", stdio: "pipe" };
      return JSON.parse(execFileSync("sh", ["-c", (entry.hooks?.[0] ?? entry).command], options) || "{}");
    }),
  );
  return answers.at(-1).reason ?? answers.at(-1).followup_message;
}

for (const [client, { edit, reply, settings }] of Object.entries(CLIENTS)) {
  test(`${client}: the agent is sent back once with the rule, and then lands by it`, () => {
    const repo = restore();
    const transcript_path = repo.beside("transcript.jsonl");
    const says = (text) => {
      const line = JSON.stringify({ role: "assistant", message: { content: [{ type: "text", text }] } });
      fs.appendFileSync(transcript_path, `${line}\n{"type":"turn_ended"}\n`);
      return fire(
        repo,
        client,
        reply(text).map((event) => ({ ...event, transcript_path })),
      );
    };
    repo.write({ "c.txt": "new\n" });
    fire(repo, client, edit(repo.path("c.txt")));
    assert.match(says("Done."), /"Land: /);
    assert.deepEqual([says("Or is it?"), subjectsOf(repo)], [undefined, []]);
    assert.equal(says("Land: Add c"), undefined);
    assert.deepEqual([subjectsOf(repo), repo.git("show", "--format=", "--name-only")], [["Add c"], "c.txt"]);
  });

  test(`${client}: doctor advises installing again, which replaces the old hooks, and uninstalling finds them`, () => {
    const [repo, other] = [restore(), restore()];
    const advice = new RegExp(`install them again: run \`git (mfc hooks install --agent ${client} --land)\``);
    repo.git(...advice.exec(repo.mfc(["doctor"]).stdout)[1].split(" "));
    assert.doesNotMatch(repo.mfc(["doctor"]).stdout, advice);
    for (const entries of Object.values(JSON.parse(repo.read(settings)).hooks)) assert.equal(entries.length, 1);
    other.git("mfc", "hooks", "uninstall", "--agent", client);
    assert.equal(other.read(settings), null);
  });
}

test("a session from before the upgrade keeps its noted edit, and its failure is not sent back twice", () => {
  const repo = restore();
  const finishes = () => fire(repo, "claude", CLIENTS.claude.reply("Land: Go on"), "old");
  assert.deepEqual([finishes(), subjectsOf(repo)], [undefined, []]);
  repo.write({ "a.txt": "good\n" });
  finishes();
  assert.deepEqual([repo.blob("main:a.txt"), repo.blob("main:b.txt")], ["good\n", "beta\n"]);
});

test.run();
